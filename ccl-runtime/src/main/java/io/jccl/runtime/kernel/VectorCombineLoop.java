package io.jccl.runtime.kernel;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@code out = a op b}, or {@code a op operand}, on at least one vector of elements. */
final class VectorCombineLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());
  private static final ByteOrder ORDER = ByteOrder.nativeOrder();
  private static final VectorSpecies<Number> SPECIES = Species.of(CLONE.operation().type());
  private static final VectorSpecies<Number> A = Species.stored(SPECIES, CLONE.a());
  private static final VectorSpecies<Number> B = Species.stored(SPECIES, CLONE.b());
  private static final VectorSpecies<Number> OUT = Species.stored(SPECIES, CLONE.out());

  /** Reinterpreting costs nothing once compiled, but much until then. */
  private static final boolean AS_STORED =
      A.equals(SPECIES) && B.equals(SPECIES) && OUT.equals(SPECIES);

  private static final VectorOperators.Binary OPERATOR = operator(CLONE.operation());
  private static final boolean READS_B = CLONE.operation().readsB();
  private static final int LANES = SPECIES.length();
  private static final int BYTES = SPECIES.vectorByteSize();
  private static final int ELEMENT_BYTES = BYTES / LANES;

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
    // The last vector overlaps the one before it, which spares a scalar tail. It is worked out
    // first because the loop may overwrite its inputs.
    long lastAt = (long) (count - LANES) * ELEMENT_BYTES;
    Vector<Number> lastX = A.fromMemorySegment(CLONE.a().cast(a), aOffset + lastAt, ORDER);
    Vector<Number> lastY =
        READS_B
            ? B.fromMemorySegment(CLONE.b().cast(b), bOffset + lastAt, ORDER)
            : LongVector.broadcast(LongVector.SPECIES_PREFERRED, operand)
                .reinterpretShape(SPECIES, 0);
    Vector<Number> last =
        AS_STORED
            ? lastX.lanewise(OPERATOR, lastY)
            : lastX
                .reinterpretShape(SPECIES, 0)
                .lanewise(OPERATOR, lastY.reinterpretShape(SPECIES, 0))
                .reinterpretShape(OUT, 0);

    int others = (count - 1) / LANES;
    for (int i = 0; i < others; i++) {
      long at = (long) i * BYTES;
      Vector<Number> x = A.fromMemorySegment(CLONE.a().cast(a), aOffset + at, ORDER);
      Vector<Number> y =
          READS_B ? B.fromMemorySegment(CLONE.b().cast(b), bOffset + at, ORDER) : lastY;
      Vector<Number> result =
          AS_STORED
              ? x.lanewise(OPERATOR, y)
              : x.reinterpretShape(SPECIES, 0)
                  .lanewise(OPERATOR, y.reinterpretShape(SPECIES, 0))
                  .reinterpretShape(OUT, 0);
      result.intoMemorySegment(CLONE.out().cast(out), outOffset + at, ORDER);
    }
    last.intoMemorySegment(CLONE.out().cast(out), outOffset + lastAt, ORDER);
    return count;
  }

  private static VectorOperators.Binary operator(ElementOperation operation) {
    return switch (operation.operator()) {
      case SUM, AVG -> VectorOperators.ADD;
      case PROD -> VectorOperators.MUL;
      case MIN -> operation.isUnsigned() ? VectorOperators.UMIN : VectorOperators.MIN;
      case MAX -> operation.isUnsigned() ? VectorOperators.UMAX : VectorOperators.MAX;
      case BITWISE_AND -> VectorOperators.AND;
      case BITWISE_OR -> VectorOperators.OR;
      case BITWISE_XOR -> VectorOperators.XOR;
    };
  }
}
