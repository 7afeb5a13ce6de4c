package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.function.LongBinaryOperator;

/** Any operation, one element at a time. It is one method, so the casts reach every access. */
final class ScalarLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());
  private static final LongBinaryOperator FUNCTION = ScalarArithmetic.of(CLONE.operation());
  private static final int IN_BYTES = CLONE.operation().inBytes();
  private static final int B_BYTES = CLONE.operation().readsB() ? IN_BYTES : 0;
  private static final int OUT_BYTES = CLONE.operation().outBytes();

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
    // The unsigned test keeps the JIT from hoisting the bounds checks, by arithmetic that would
    // take longer than the few elements that this loop mostly sees.
    for (long i = 0; Long.compareUnsigned(i, count) < 0; i++) {
      MemorySegment first = CLONE.a().cast(a);
      long x =
          switch (IN_BYTES) {
            case 1 -> first.get(JAVA_BYTE, aOffset + i * IN_BYTES);
            case 2 -> first.get(JAVA_SHORT_UNALIGNED, aOffset + i * IN_BYTES);
            case 4 -> first.get(JAVA_INT_UNALIGNED, aOffset + i * IN_BYTES);
            default -> first.get(JAVA_LONG_UNALIGNED, aOffset + i * IN_BYTES);
          };
      MemorySegment second = CLONE.b().cast(b);
      long y =
          switch (B_BYTES) {
            case 0 -> operand;
            case 1 -> second.get(JAVA_BYTE, bOffset + i * B_BYTES);
            case 2 -> second.get(JAVA_SHORT_UNALIGNED, bOffset + i * B_BYTES);
            case 4 -> second.get(JAVA_INT_UNALIGNED, bOffset + i * B_BYTES);
            default -> second.get(JAVA_LONG_UNALIGNED, bOffset + i * B_BYTES);
          };
      long bits = FUNCTION.applyAsLong(x, y);
      MemorySegment result = CLONE.out().cast(out);
      switch (OUT_BYTES) {
        case 1 -> result.set(JAVA_BYTE, outOffset + i * OUT_BYTES, (byte) bits);
        case 2 -> result.set(JAVA_SHORT_UNALIGNED, outOffset + i * OUT_BYTES, (short) bits);
        case 4 -> result.set(JAVA_INT_UNALIGNED, outOffset + i * OUT_BYTES, (int) bits);
        default -> result.set(JAVA_LONG_UNALIGNED, outOffset + i * OUT_BYTES, bits);
      }
    }
    return count;
  }
}
