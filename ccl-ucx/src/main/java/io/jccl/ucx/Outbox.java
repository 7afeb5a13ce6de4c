package io.jccl.ucx;

import io.jccl.spi.Link;
import io.jccl.ucx.Context.Region;
import io.jccl.ucx.Peer.Kind;
import java.lang.foreign.MemorySegment;

/** Slots to send from. The first free one is taken, as it is the likeliest to be in the cache. */
final class Outbox {

  private final Peer peer;
  private final Region region;
  private final long[] requests;
  private int claimed;

  Outbox(Context context, Peer peer, int slots) {
    requests = new long[slots];
    this.peer = peer;
    region = context.allocate(Frame.slot(slots));
  }

  MemorySegment memory() {
    return region.segment();
  }

  /** Returns the offset of a free slot, or {@link Link#NOT_READY}. */
  long claim() {
    for (int slot = 0; slot < requests.length; slot++) {
      if (isFree(slot)) {
        claimed = slot;
        return Frame.slot(slot);
      }
    }
    return Link.NOT_READY;
  }

  void sendClaimed(int payloadBytes) {
    requests[claimed] =
        peer.send(
            Kind.FRAME,
            region,
            Frame.slot(claimed) + Frame.HEADER,
            Frame.HEADER_BYTES + payloadBytes);
  }

  /** Returns whether UCX has taken every frame. */
  boolean isEmpty() {
    for (int slot = 0; slot < requests.length; slot++) {
      if (!isFree(slot)) {
        return false;
      }
    }
    return true;
  }

  void close() {
    for (long request : requests) {
      Calls.abandon(request);
    }
  }

  private boolean isFree(int slot) {
    long request = Calls.poll(requests[slot]);
    requests[slot] = request;
    if (request < 0) {
      throw peer.broken(request);
    }
    return request == Calls.DONE;
  }
}
