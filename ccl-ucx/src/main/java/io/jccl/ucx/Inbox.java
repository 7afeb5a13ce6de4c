package io.jccl.ucx;

import io.jccl.spi.Link;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.Peer.Kind;
import java.lang.foreign.MemorySegment;

/**
 * A ring of slots, each with a receive posted. Full frames always find one; more small frames may
 * be under way than there are slots, and wait in UCX's own queue.
 */
final class Inbox {

  private final Peer peer;
  private final Region region;
  private final long[] requests;
  private int oldest;

  Inbox(Context context, Peer peer, int slots) {
    requests = new long[slots];
    this.peer = peer;
    region = context.allocate(Frame.slot(slots));
    for (int slot = 0; slot < requests.length; slot++) {
      post(slot);
    }
  }

  MemorySegment memory() {
    return region.segment();
  }

  /** Returns the offset of the oldest frame's slot, or {@link Link#NOT_READY}. */
  long peek() {
    long request = Calls.poll(requests[oldest]);
    requests[oldest] = request;
    if (request < 0) {
      throw peer.broken(request);
    }
    return request == Calls.DONE ? Frame.slot(oldest) : Link.NOT_READY;
  }

  void release() {
    post(oldest);
    oldest = (oldest + 1) % requests.length;
  }

  void close() {
    for (long request : requests) {
      peer.cancel(request);
    }
  }

  private void post(int slot) {
    requests[slot] =
        peer.receive(
            Kind.FRAME,
            region,
            Frame.slot(slot) + Frame.HEADER,
            Frame.HEADER_BYTES + Frame.MAX_PAYLOAD);
  }
}
