package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;
import java.util.function.LongBinaryOperator;

/**
 * Keeps long ranges from a vector loop until the JIT has compiled it, since it is a thousand times
 * slower before. Meanwhile the loop gets the start of each range, which warms it and shows by the
 * time taken whether it is ready. Its {@link ScalarFallback} does the rest.
 */
final class WarmupGate {
  /** What the loop gets of each range. */
  private static final int PART_BYTES = 2048;

  /** A range of fewer parts goes to the loop whole. */
  private static final int LEAST_PARTS = 4;

  /** A compiled loop takes far less than this for its part, and any other far more. */
  private static final long COMPILED_NANOS = 3000;

  /** On a machine too slow for that test, the loop is taken to be ready after so many parts. */
  private static final int MOST_PARTS = 1 << 15;

  private final KernelSpecializer loops;
  private final ScalarFallback fallback;
  private final int part;

  /** By clone. Threads may race here: a lost write only makes the rehearsal longer. */
  private final int[] parts = new int[KernelSpecializer.MOST];

  WarmupGate(KernelSpecializer loops, ElementOperation operation, LongBinaryOperator function) {
    this.loops = loops;
    this.fallback = new ScalarFallback(operation, function);
    this.part = PART_BYTES / Math.max(operation.inBytes(), operation.outBytes());
  }

  /** Does {@link Loop#run}. */
  int run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int count,
      long operand) {
    if (count < LEAST_PARTS * part || parts[KernelSpecializer.index(out, a, b)] >= MOST_PARTS) {
      return loops.run(out, outOffset, a, aOffset, b, bOffset, count, operand);
    }
    return warmUp(out, outOffset, a, aOffset, b, bOffset, count, operand);
  }

  private int warmUp(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int count,
      long operand) {
    long start = System.nanoTime();
    int done = loops.run(out, outOffset, a, aOffset, b, bOffset, part, operand);
    int clone = KernelSpecializer.index(out, a, b);
    if (System.nanoTime() - start < COMPILED_NANOS) {
      parts[clone] = MOST_PARTS;
      return done;
    }
    parts[clone]++;
    fallback.run(out, outOffset, a, aOffset, b, bOffset, done, count, operand);
    return count;
  }
}
