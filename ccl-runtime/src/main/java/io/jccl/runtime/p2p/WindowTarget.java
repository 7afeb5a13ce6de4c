package io.jccl.runtime.p2p;

import java.lang.foreign.MemorySegment;

/**
 * This rank's part of a window, as the engine offers it to other ranks. A request that is out of
 * bounds is a {@link BadFrameException}, and changes nothing.
 */
public interface WindowTarget {
  /** Serves a {@link FrameKind#GET}. */
  Payload range(long first, long bytes);

  /** Serves a {@link FrameKind#PUT} or a {@link FrameKind#ACCUMULATE}. */
  void update(FrameKind kind, long header, long first, MemorySegment data);

  /** Serves a {@link FrameKind#ATOMIC}. */
  long answer(long header, MemorySegment words);
}
