package io.jccl.runtime.kernel;

import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@code out = (a + b) * operand} on bfloat16, in one pass and for whole vectors only. Each lane
 * holds two codes, and a code is the upper half of its float32, so nothing changes shape.
 */
final class VectorBfloatLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Number> A = Species.stored(INTS, CLONE.a());
  private static final VectorSpecies<Number> B = Species.stored(INTS, CLONE.b());
  private static final VectorSpecies<Number> OUT = Species.stored(INTS, CLONE.out());
  private static final int BYTES = INTS.vectorByteSize();
  private static final int CODES = BYTES / Short.BYTES;
  private static final int UPPER = 0xFFFF_0000;
  static final int UNDER_HALF = 0x7FFF;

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
    float factor = Float.intBitsToFloat((int) operand);
    int vectors = count / CODES;
    for (int i = 0; i < vectors; i++) {
      long at = (long) i * BYTES;
      IntVector x = A.fromMemorySegment(CLONE.a().cast(a), aOffset + at, ORDER).reinterpretAsInts();
      IntVector y = B.fromMemorySegment(CLONE.b().cast(b), bOffset + at, ORDER).reinterpretAsInts();
      FloatVector first =
          x.lanewise(LSHL, Short.SIZE)
              .reinterpretAsFloats()
              .add(y.lanewise(LSHL, Short.SIZE).reinterpretAsFloats())
              .mul(factor);
      FloatVector second =
          x.and(UPPER).reinterpretAsFloats().add(y.and(UPPER).reinterpretAsFloats()).mul(factor);
      // A NaN keeps its quiet bit and has no lower half, so rounding leaves it a NaN.
      IntVector low = first.reinterpretAsInts();
      IntVector high = second.reinterpretAsInts();
      low = low.add(UNDER_HALF).add(low.lanewise(LSHR, Short.SIZE).and(1));
      high = high.add(UNDER_HALF).add(high.lanewise(LSHR, Short.SIZE).and(1));
      low.lanewise(LSHR, Short.SIZE)
          .or(high.and(UPPER))
          .reinterpretShape(OUT, 0)
          .intoMemorySegment(CLONE.out().cast(out), outOffset + at, ORDER);
    }
    return vectors * CODES;
  }
}
