package io.jccl.runtime.kernel;

import io.jccl.runtime.kernel.KernelSpecializer.Constants;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** A copy. */
final class CopyLoop extends Loop {
  private static final Constants CLONE = Constants.of(MethodHandles.lookup());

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
    MemorySegment.copy(CLONE.a().cast(a), aOffset, CLONE.out().cast(out), outOffset, count);
    return count;
  }
}
