package io.jccl.spi;

import io.jccl.Buffer;

/** What {@link io.jccl.LocalOperations} can do for helpers without waiting for a stream. */
public interface OverflowGuard {
  /**
   * Sets float32 elements to zero, unless all are finite.
   *
   * @param flag an INT32 of working memory in the same place
   */
  void clearUnlessFinite(Buffer floats, Buffer flag);
}
