package io.jccl.runtime.kernel;

import static jdk.incubator.vector.VectorOperators.GE;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LT;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@link NarrowFloat#widen}, a vector at a time. Spare lanes of codes are read and ignored. */
final class VectorWidenLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();
  private static final NarrowFloat FORMAT = NarrowFloat.of(CLONE.operation().type());
  private static final VectorSpecies<Number> CODES = Species.of(CLONE.operation().type());
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Number> IN = Species.stored(CODES, CLONE.a());
  private static final VectorSpecies<Number> OUT = Species.stored(INTS, CLONE.out());
  private static final int LANES = INTS.length();
  private static final int SPARE_LANES = CODES.length() - LANES;
  private static final int CODE_BYTES = CLONE.operation().type().byteSize();
  private static final int LEAST_NORMAL = Float.floatToRawIntBits(FORMAT.leastNormal());
  private static final int ROUNDER = Float.floatToRawIntBits(FORMAT.rounder());
  private static final VectorOperators.Conversion<Number, Integer> EXTEND =
      VectorOperators.Conversion.ofCast(CODES.elementType(), int.class);

  @Override
  int run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int count,
      long operand) {
    // The last step overlaps the one before it, which spares a scalar tail.
    int last = count - SPARE_LANES - LANES;
    for (int i = 0; i < last + LANES; i += LANES) {
      long at = Math.min(i, last);
      IntVector code =
          (IntVector)
              IN.fromMemorySegment(CLONE.a().cast(a), aOffset + at * CODE_BYTES, ORDER)
                  .reinterpretShape(CODES, 0)
                  .convertShape(EXTEND, INTS, 0);
      IntVector result = code.lanewise(LSHL, FORMAT.signShift());
      if (!FORMAT.hasFullRange()) {
        IntVector magnitude = code.and(FORMAT.nan());
        IntVector bits = magnitude.lanewise(LSHL, FORMAT.dropped()).add(FORMAT.rebias());
        FloatVector subnormal = magnitude.add(ROUNDER).reinterpretAsFloats().sub(FORMAT.rounder());
        result =
            bits.blend(subnormal.reinterpretAsInts(), bits.compare(LT, LEAST_NORMAL))
                .blend(bits.or(NarrowFloat.INFINITY), magnitude.compare(GE, FORMAT.overflow()))
                .or(result.and(Integer.MIN_VALUE));
      }
      result
          .reinterpretShape(OUT, 0)
          .intoMemorySegment(CLONE.out().cast(out), outOffset + at * Float.BYTES, ORDER);
    }
    return count - SPARE_LANES;
  }
}
