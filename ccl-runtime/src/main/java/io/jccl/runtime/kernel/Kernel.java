package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs one operation: a long range in strips, and a very short one without vectors. */
final class Kernel implements Combiner {
  /** Short enough for a loop to be compiled early, long enough to hide what entering it costs. */
  private static final int STRIP_BYTES = 64 * 1024;

  private final KernelSpecializer scalar;
  private final @Nullable WarmupGate bulk;
  private final LongBinaryOperator onWords;
  private final int leastBulk;
  private final int strip;
  private final int inBytes;
  private final int outBytes;

  /** Makes a kernel without vectors. */
  Kernel(ElementOperation operation) {
    this(operation, ScalarLoop.class, STRIP_BYTES / Long.BYTES);
  }

  /** Makes a kernel whose bulk loop makes progress on {@code leastBulk} elements or more. */
  Kernel(ElementOperation operation, Class<? extends Loop> bulkLoop, int leastBulk) {
    this.scalar = new KernelSpecializer(ScalarLoop.class, operation);
    this.bulk =
        bulkLoop == ScalarLoop.class
            ? null
            : new WarmupGate(
                new KernelSpecializer(bulkLoop, operation),
                operation,
                ScalarArithmetic.of(operation));
    this.onWords = WordKernels.functionOf(operation);
    this.leastBulk = leastBulk;
    this.inBytes = operation.inBytes();
    this.outBytes = operation.outBytes();
    this.strip = STRIP_BYTES / Math.max(inBytes, outBytes);
  }

  @Override
  public void combine(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count) {
    if (inBytes >= Integer.BYTES && count < leastBulk && WordKernels.suit(count * inBytes)) {
      WordKernels.combine(onWords, out, outOffset, a, aOffset, b, bOffset, (int) count * inBytes);
    } else {
      run(out, outOffset, a, aOffset, b, bOffset, count, 0);
    }
  }

  /** Returns this kernel as a function of one range; see {@link Loop#run} for the operand. */
  Mapper mapper(long operand) {
    return (out, outOffset, in, inOffset, count) ->
        run(out, outOffset, in, inOffset, in, inOffset, count, operand);
  }

  private void run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count,
      long operand) {
    if (count < 0) {
      throw new IllegalArgumentException(
          "A count cannot be negative, but this one is " + count + ".");
    }
    // The first strip is outside the loop, which would slow the many calls that need no second.
    long done = runStrip(out, outOffset, a, aOffset, b, bOffset, count, operand);
    while (done < count) {
      long in = done * inBytes;
      long to = outOffset + done * outBytes;
      done += runStrip(out, to, a, aOffset + in, b, bOffset + in, count - done, operand);
    }
  }

  private int runStrip(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long left,
      long operand) {
    int count = (int) Math.min(left, strip);
    return bulk == null || count < leastBulk
        ? scalar.run(out, outOffset, a, aOffset, b, bOffset, count, operand)
        : bulk.run(out, outOffset, a, aOffset, b, bOffset, count, operand);
  }
}
