package io.jccl.runtime.transport.tcp;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Native memory as the {@link ByteBuffer}s that a socket takes. Views are reused, so that calls
 * allocate nothing, and held weakly, so that they keep no program's memory from being freed.
 */
final class ByteViews {
  private static final int MOST_VIEWS = 256;

  /** A view starts at a multiple of this, since a segment may be too long for one. */
  private static final long STRIDE = 1 << 30;

  private final List<WeakReference<View>> views = new ArrayList<>();

  private record View(MemorySegment memory, long start, ByteBuffer bytes) {}

  /** Returns a buffer whose remaining bytes are the given ones, until the next call. */
  // Equal segments may differ in length and lifetime.
  @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
  ByteBuffer of(MemorySegment memory, long offset, int bytes) {
    long start = offset & -STRIDE;
    int from = (int) (offset - start);
    for (int i = views.size() - 1; i >= 0; i--) {
      View view = views.get(i).get();
      if (view != null && view.memory == memory && view.start == start) {
        return view.bytes.clear().limit(from + bytes).position(from);
      }
    }
    if (views.size() == MOST_VIEWS) {
      views.removeFirst();
    }
    long length = Math.min(memory.byteSize() - start, Integer.MAX_VALUE - Long.BYTES);
    var view = new View(memory, start, memory.asSlice(start, length).asByteBuffer());
    views.add(new WeakReference<>(view));
    return view.bytes.limit(from + bytes).position(from);
  }
}
