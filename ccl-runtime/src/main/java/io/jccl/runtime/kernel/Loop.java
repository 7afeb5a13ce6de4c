package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;

/**
 * An inner loop. Each subclass is a template that runs only as one of its {@link
 * KernelSpecializer}, and so has no lambdas or nested classes. Vectors never cross a call to a
 * method of ours: they would be boxed whenever the JIT chose not to inline it.
 */
abstract class Loop {
  /**
   * Works on the first elements of the ranges and returns how many; it may leave a few.
   *
   * @param b the second input, which only a combining loop reads
   * @param operand the divisor, or the bits of the factor repeated to fill a long
   */
  abstract int run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int count,
      long operand);
}
