package io.jccl.runtime.p2p;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * All that goes to one peer. A small message goes at once while there is credit for it. Any other
 * is offered, and its data follows when the peer has a receive for it.
 */
final class SendQueue {
  /** What an unexpected message takes beside its data. */
  static final int ENVELOPE_BYTES = 128;

  private static final int LEAST_CREDIT = 256 * 1024;

  /** Later messages wait here until the peer asks for more, so that its memory is bounded. */
  static final int OFFERS_AT_A_TIME = 16_384;

  private final P2pEngine p2p;
  private final int peer;
  private final int eagerLimit;
  private final TrafficCounters traffic;
  private final Deque<Frame> notes = new ArrayDeque<>();
  private final Deque<Send> unannounced = new ArrayDeque<>();
  private final Map<Long, Send> offered = new HashMap<>();
  private final Deque<Send> accepted = new ArrayDeque<>();
  private final Deque<Send> unreleased = new ArrayDeque<>();
  private long framesSent;
  private boolean owesWakeUp;
  private long lastWakeUp = System.nanoTime() - Long.MAX_VALUE / 2;
  private long credit;
  private long offers;
  private long mixedType;
  private long mostOffers = OFFERS_AT_A_TIME;

  SendQueue(P2pEngine p2p, int peer, int eagerLimit) {
    this.p2p = p2p;
    this.peer = peer;
    this.eagerLimit = eagerLimit;
    this.traffic = p2p.links().traffic();
    this.credit = creditFor(eagerLimit);
  }

  /** Returns the most memory that one peer's unexpected eager messages take. */
  static long creditFor(int eagerLimit) {
    return Math.max(LEAST_CREDIT, 4L * (eagerLimit + ENVELOPE_BYTES));
  }

  void add(Send send) {
    unannounced.add(send);
    noteTraffic();
  }

  /** Notes that the peer has something to look at, or soon will. */
  void noteTraffic() {
    if (!owesWakeUp) {
      owesWakeUp = true;
      p2p.needProgress();
    }
  }

  /** Returns true each time that the peer should be woken, which is at most once in a while. */
  boolean takeWakeUp(long now, long leastNanos) {
    if (!owesWakeUp || now - lastWakeUp < leastNanos) {
      return false;
    }
    owesWakeUp = false;
    lastWakeUp = now;
    return true;
  }

  /** Returns whether anything is left that takes polling, rather than a frame from the peer. */
  boolean hasWork() {
    return owesWakeUp
        || !(notes.isEmpty()
            && unannounced.isEmpty()
            && accepted.isEmpty()
            && unreleased.isEmpty());
  }

  long framesSent() {
    return framesSent;
  }

  /** Sends the messages that are due, or their offers, and returns whether there were any. */
  boolean announce(Link link) {
    boolean moved = false;
    while (!unannounced.isEmpty() && announce(unannounced.getFirst(), link)) {
      unannounced.removeFirst();
      moved = true;
    }
    return moved;
  }

  /** Sends a message of one frame, if nothing stands in its way. */
  boolean sendAtOnce(Link link, long header, MemorySegment data) {
    long bytes = data.byteSize();
    if (bytes >= eagerLimit || bytes > Link.SMALL_FRAME || credit < bytes + ENVELOPE_BYTES) {
      return false;
    }
    long at = unannounced.isEmpty() ? link.claim((int) bytes) : Link.NOT_READY;
    if (at == Link.NOT_READY) {
      return false;
    }
    Kernels.copy(link.outbox(), at, data, 0, bytes);
    commit(link, header);
    credit -= bytes + ENVELOPE_BYTES;
    traffic.addSent(peer, bytes);
    return true;
  }

  boolean lacksCreditFor(Send send) {
    return isSmall(send) && credit < send.payload.bytes() + ENVELOPE_BYTES;
  }

  void note(FrameKind kind, long word) {
    note(kind, 0, word);
  }

  void note(FrameKind kind, int detail, long word) {
    notes.add(Frame.of(kind.header(detail, 0), word));
    noteTraffic();
  }

  void addCredit(long bytes) {
    credit += bytes;
  }

  void allowOffers(long more) {
    mostOffers += more;
  }

  Send takeOffer(long number) {
    Send send = offered.remove(number);
    if (send == null) {
      throw new BadFrameException("answers no offer");
    }
    return send;
  }

  void stream(Send send) {
    accepted.add(send);
    noteTraffic();
  }

  /** Returns whether no send is under way. */
  boolean isIdle() {
    return notes.isEmpty()
        && unannounced.isEmpty()
        && offered.isEmpty()
        && accepted.isEmpty()
        && unreleased.isEmpty();
  }

  /** Sends a frame or two, and returns whether anything has happened. */
  boolean advance(Link link) {
    boolean moved = false;
    while (!notes.isEmpty() && write(link, notes.getFirst())) {
      notes.removeFirst();
      moved = true;
    }
    moved |= announce(link);
    while (!unreleased.isEmpty() && link.isReleased(unreleased.getFirst().lastZeroCopyFrame)) {
      unreleased.removeFirst().succeed();
      moved = true;
    }
    return (!accepted.isEmpty() && streamPiece(accepted.getFirst(), link)) || moved;
  }

  /** Sends a frame of words and data, if it can go now without overtaking a note. */
  boolean tryFrame(Link link, Frame frame) {
    noteTraffic();
    return notes.isEmpty() && write(link, frame);
  }

  /** Hands over all sends, and forgets them. */
  void abandon(Consumer<Send> sends) {
    for (var queue : List.of(unannounced, offered.values(), accepted, unreleased)) {
      queue.forEach(sends);
      queue.clear();
    }
    notes.clear();
  }

  private boolean isSmall(Send send) {
    return !send.synchronous && send.payload.bytes() <= eagerLimit && eagerLimit > 0;
  }

  /** Returns whether the next message may follow. */
  private boolean announce(Send send, Link link) {
    long bytes = send.payload.bytes();
    long type = send.typeCode();
    if (TypeCode.isMixed(type) && type != mixedType) {
      if (!write(link, Frame.of(FrameKind.TYPE.header(0, 0), type))) {
        return false;
      }
      mixedType = type;
    }
    if (send.moved == 0 && (!isSmall(send) || lacksCreditFor(send))) {
      long number = offers << 1 | (send.payload instanceof KernelPayload ? 1 : 0);
      if (offered.size() >= mostOffers
          || !write(link, Frame.of(send.header(FrameKind.OFFER), number, bytes))) {
        return false;
      }
      offers++;
      offered.put(number, send);
      return true;
    }
    while (bytes - send.moved > pieceOf(send, link)) {
      if (!pack(send, link, FrameKind.PART.header(0, 0))) {
        return false;
      }
    }
    if (!pack(send, link, send.header(FrameKind.EAGER))) {
      return false;
    }
    credit -= bytes + ENVELOPE_BYTES;
    send.succeed();
    return true;
  }

  private boolean streamPiece(Send send, Link link) {
    long header = FrameKind.DATA.header(0, 0);
    long left = send.payload.bytes() - send.moved;
    MemorySegment memory = send.payload.plain();
    int bytes =
        memory == null || send.payload.bytes() < Link.LEAST_ZERO_COPY
            ? 0
            : link.zeroCopyBytes(memory, left);
    if (memory != null && bytes > 0) {
      long frame = link.sendZeroCopy(memory, send.moved, bytes, header);
      if (frame == Link.NOT_READY) {
        return false;
      }
      framesSent++;
      noteTraffic();
      send.moved += bytes;
      send.lastZeroCopyFrame = frame;
      traffic.addSent(peer, bytes);
    } else if (left > 0 && !pack(send, link, header)) {
      return false;
    }
    if (send.moved == send.payload.bytes()) {
      accepted.removeFirst();
      if (send.lastZeroCopyFrame == Link.NOT_READY) {
        send.succeed();
      } else {
        unreleased.add(send);
      }
    }
    return true;
  }

  private boolean pack(Send send, Link link, long header) {
    int bytes = (int) Math.min(send.payload.bytes() - send.moved, pieceOf(send, link));
    long at = send.payload.isAccessible() ? link.claim(bytes) : Link.NOT_READY;
    if (at == Link.NOT_READY) {
      return false;
    }
    send.payload.read(send.moved, link.outbox(), at, bytes);
    commit(link, header);
    send.moved += bytes;
    traffic.addSent(peer, bytes);
    return true;
  }

  private long pieceOf(Send send, Link link) {
    return !isSmall(send) && send.payload.plain() != null
        ? link.oneWayPayloadFor(send.payload.bytes())
        : link.payloadFor(send.payload.bytes());
  }

  private boolean write(Link link, Frame frame) {
    long at = link.claim(frame.words().length * Long.BYTES + frame.bytes());
    if (at == Link.NOT_READY) {
      return false;
    }
    for (long word : frame.words()) {
      link.outbox().set(JAVA_LONG_UNALIGNED, at, word);
      at += Long.BYTES;
    }
    if (frame.data() != null) {
      frame.data().read(frame.first(), link.outbox(), at, frame.bytes());
      traffic.addSent(peer, frame.bytes());
    }
    commit(link, frame.header());
    return true;
  }

  private void commit(Link link, long header) {
    link.commit(header);
    framesSent++;
    noteTraffic();
  }
}
