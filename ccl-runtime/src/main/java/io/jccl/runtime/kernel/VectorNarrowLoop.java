package io.jccl.runtime.kernel;

import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.LT;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link NarrowFloat#narrow}, a vector at a time. Spare lanes of codes are written as zeros, inside
 * the range, where the next step overwrites them.
 */
final class VectorNarrowLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();
  private static final NarrowFloat FORMAT = NarrowFloat.of(CLONE.operation().type());
  private static final VectorSpecies<Number> CODES = Species.of(CLONE.operation().type());
  private static final VectorSpecies<Number> IN =
      Species.stored(IntVector.SPECIES_PREFERRED, CLONE.a());
  private static final VectorSpecies<Number> OUT = Species.stored(CODES, CLONE.out());
  private static final int LANES = IntVector.SPECIES_PREFERRED.length();
  private static final int SPARE_LANES = CODES.length() - LANES;
  private static final int CODE_BYTES = CLONE.operation().type().byteSize();
  private static final int LEAST_NORMAL = Float.floatToRawIntBits(FORMAT.leastNormal());
  private static final int ROUNDER = Float.floatToRawIntBits(FORMAT.rounder());
  private static final int ROUND_AND_REBIAS = FORMAT.underHalf() - FORMAT.rebias();
  private static final VectorOperators.Conversion<Integer, Number> TRUNCATE =
      VectorOperators.Conversion.ofCast(int.class, CODES.elementType());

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
      IntVector value =
          IN.fromMemorySegment(CLONE.a().cast(a), aOffset + at * Float.BYTES, ORDER)
              .reinterpretAsInts();
      IntVector bits = value.and(Integer.MAX_VALUE);
      IntVector odd = bits.lanewise(LSHR, FORMAT.dropped()).and(1);
      IntVector code = bits.add(ROUND_AND_REBIAS).add(odd).lanewise(LSHR, FORMAT.dropped());
      if (!FORMAT.hasFullRange()) {
        IntVector subnormal =
            bits.reinterpretAsFloats().add(FORMAT.rounder()).reinterpretAsInts().sub(ROUNDER);
        code = code.min(FORMAT.overflow()).blend(subnormal, bits.compare(LT, LEAST_NORMAL));
      }
      code.blend(FORMAT.nan(), bits.compare(GT, NarrowFloat.INFINITY))
          .or(value.and(Integer.MIN_VALUE).lanewise(LSHR, FORMAT.signShift()))
          .convertShape(TRUNCATE, CODES, 0)
          .reinterpretShape(OUT, 0)
          .intoMemorySegment(CLONE.out().cast(out), outOffset + at * CODE_BYTES, ORDER);
    }
    return count - SPARE_LANES;
  }
}
