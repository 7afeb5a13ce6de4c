package io.jccl.ucx;

import static java.util.Objects.requireNonNull;

import io.jccl.spi.Link;
import io.jccl.ucx.Peer.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The payloads of one link that are too large for a slot. UCX takes each where it lies, by its
 * rendezvous protocol, and one is under way in each direction.
 *
 * <p>An empty message follows each, once UCX is done with it. A payload counts only after that,
 * since a sender that has given up may have reused its memory while the receiver still read it.
 */
final class Bulk {
  /** Below this, the round trips of a rendezvous cost more than the copies. */
  static final int LEAST_BYTES = 128 * 1024;

  /** Bounds the memory for a payload that cannot go straight to its place. */
  static final int MOST_BYTES = 4 << 20;

  private final Context context;
  private final Peer peer;

  // Kept so that the garbage collector frees no memory that UCX is using.
  private @Nullable MemorySegment source;
  private @Nullable MemorySegment target;

  private MemorySegment staging = MemorySegment.NULL;
  private long sending = Calls.DONE;
  private long sendingEnd = Calls.DONE;
  private long receiving = Calls.DONE;
  private long receivingEnd = Calls.DONE;
  private long ended;
  private long targetOffset;
  private boolean isStaged;

  Bulk(Context context, Peer peer) {
    this.context = context;
    this.peer = peer;
  }

  /** Starts a send, after the last has ended, and returns its number. */
  long send(MemorySegment memory, long offset, int bytes) {
    sending = peer.send(Kind.BULK, addressOf(memory, offset, bytes), bytes, context.hostOptions());
    source = memory;
    return ended;
  }

  /** Returns whether no send is under way. */
  boolean advanceSend() {
    if (source != null) {
      requireAlive(source);
      sending = Calls.poll(sending);
      sendingEnd = Calls.poll(sendingEnd);
      if (isDone(sending) && isDone(sendingEnd)) {
        sendingEnd = peer.send(Kind.BULK, 0, 0, context.hostOptions());
        source = null;
        ended++;
      }
    }
    return source == null;
  }

  /** Returns whether UCX has taken all that was sent. */
  boolean isFlushed() {
    boolean isIdle = advanceSend();
    sendingEnd = Calls.poll(sendingEnd);
    return isIdle && isDone(sendingEnd);
  }

  long endedSends() {
    return ended;
  }

  boolean isReceiving() {
    return target != null;
  }

  /** Starts to receive into the given memory or, for null, into memory of its own. */
  void receive(@Nullable MemorySegment memory, long offset, int bytes) {
    if (memory == null && staging.byteSize() < bytes) {
      staging = Arena.ofAuto().allocate(Integer.highestOneBit(2 * bytes - 1), Context.PAGE_BYTES);
    }
    MemorySegment into = memory == null ? staging : memory;
    isStaged = memory == null;
    targetOffset = isStaged ? 0 : offset;
    // UCX then answers on this endpoint, and closing it ends the transfer.
    long endpoint = peer.connect();
    if (endpoint < 0) {
      throw peer.broken(endpoint);
    }
    receiving =
        peer.receive(Kind.BULK, addressOf(into, targetOffset, bytes), bytes, context.hostOptions());
    receivingEnd = peer.receive(Kind.BULK, 0, 0, context.hostOptions());
    target = into;
  }

  /** Returns the payload's offset in {@link #memory}, or {@link Link#NOT_READY}. */
  long peek() {
    requireAlive(memory());
    receiving = Calls.poll(receiving);
    receivingEnd = Calls.poll(receivingEnd);
    return isDone(receiving) && isDone(receivingEnd) ? targetOffset : Link.NOT_READY;
  }

  MemorySegment memory() {
    return requireNonNull(target);
  }

  boolean isDelivered() {
    return target != null && !isStaged;
  }

  void release() {
    target = null;
  }

  /** Breaks the link if a payload is under way, since UCX cannot cancel a rendezvous. */
  void revoke() {
    if (source != null || target != null) {
      peer.disconnect(sending, sendingEnd, receiving, receivingEnd);
      sending = Calls.DONE;
      sendingEnd = Calls.DONE;
      receiving = Calls.DONE;
      receivingEnd = Calls.DONE;
      source = null;
      target = null;
    }
  }

  void close() {
    revoke();
    Calls.abandon(sendingEnd);
  }

  private boolean isDone(long request) {
    if (request < 0) {
      throw peer.broken(request);
    }
    return request == Calls.DONE;
  }

  private static long addressOf(MemorySegment memory, long offset, int bytes) {
    requireAlive(memory);
    return memory.address() + Objects.checkFromIndexSize(offset, bytes, memory.byteSize());
  }

  private static void requireAlive(MemorySegment memory) {
    if (!memory.scope().isAlive()) {
      throw new IllegalStateException("A buffer was freed while a call was using it.");
    }
  }
}
