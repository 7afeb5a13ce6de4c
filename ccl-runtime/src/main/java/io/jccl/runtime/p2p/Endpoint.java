package io.jccl.runtime.p2p;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import io.jccl.runtime.control.Frames;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.p2p.Mailbox.Arrival;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One peer, as the engine sees it: what comes from it, and its {@link SendQueue}. */
final class Endpoint {
  private static final byte[] NO_PARTS = {};

  private final P2pState state;
  private final int peer;
  private final SendQueue out;

  /** The receives whose data has been asked for, in the order in which it will come. */
  private final Deque<Receive> filling = new ArrayDeque<>();

  private final Deque<LongConsumer> questions = new ArrayDeque<>();

  /** Null once the peer has gone. */
  private @Nullable Link link;

  private byte[] parts = NO_PARTS;
  private long freedBytes;
  private long framesReceived;
  private long mixedType;
  private boolean hasWritten;

  /** How many more offers the peer may make while the mailbox keeps those that it has. */
  private long offersLeft = SendQueue.OFFERS_AT_A_TIME;

  Endpoint(P2pState state, int peer, SendQueue out) {
    this.state = state;
    this.peer = peer;
    this.out = out;
  }

  int peer() {
    return peer;
  }

  void setLink(@Nullable Link link) {
    this.link = link;
  }

  SendQueue out() {
    return out;
  }

  boolean isConnected() {
    return link != null;
  }

  /** Does {@link Link#payloadFor}, on a link that {@link #isConnected}. */
  int payloadFor(long bytes) {
    return requireNonNull(link).payloadFor(bytes);
  }

  Frames frames() {
    return new Frames(peer, out.framesSent(), framesReceived);
  }

  /** Returns whether a call of its own depends on frames from this rank. */
  boolean hasWritten() {
    return hasWritten;
  }

  boolean isNear() {
    return link != null && link.isSharedMemory();
  }

  boolean isIdle() {
    return out.isIdle() && filling.isEmpty();
  }

  void send(Send send) {
    if (state.hasLeft(peer)) {
      send.failAsOrphan();
      return;
    }
    hasWritten = true;
    out.add(send);
    Link connected = link;
    if (connected != null) {
      // A rank that only sends has not looked for credit yet.
      while (out.lacksCreditFor(send) && read(connected)) {
        Thread.onSpinWait();
      }
      var _ = out.announce(connected);
    }
  }

  /** Returns whether the message has gone, without the bookkeeping of a {@link Send}. */
  boolean sendAtOnce(HostBuffer data, int tag) {
    hasWritten = true;
    long header = FrameKind.EAGER.header(TypeCode.detailOf(TypeCode.of(data.packing())), tag);
    return link != null && out.sendAtOnce(link, header, data.segment());
  }

  /**
   * Watches the link for a moment, and takes the next frame if that is the very message. The caller
   * knows that no other message, and no other receive, comes first.
   */
  @Nullable Envelope receiveAtOnce(HostBuffer into, int tag, int spins) {
    Link from = link;
    if (from == null || parts.length > 0) {
      return null;
    }
    long expected = FrameKind.EAGER.header(TypeCode.detailOf(TypeCode.of(into.packing())), tag);
    spinForFrame(from, spins);
    long at = from.peek();
    if (at == Link.NOT_READY
        || from.fingerprint() != expected
        || from.length() > into.segment().byteSize()) {
      return null;
    }
    int bytes = from.length();
    Kernels.copy(into.segment(), 0, from.inbox(), at, bytes);
    release(from);
    free(bytes);
    state.traffic().addReceived(peer, bytes);
    return Envelope.of(peer, expected, 0, bytes);
  }

  /** A separate method, so that the JIT profiles the caller's path by itself. */
  private static void spinForFrame(Link from, int spins) {
    for (int spin = 0; spin < spins && !from.hasFrame(); spin++) {
      Thread.onSpinWait();
    }
  }

  /** Sends a frame for a window, or a flush, if there is room for it. */
  boolean tryFrame(Frame frame) {
    return link != null && out.tryFrame(link, frame);
  }

  /** Follows a frame that asks for a reply. */
  void expectReply(LongConsumer answer) {
    questions.add(answer);
  }

  /** Follows a frame that asks for data. */
  void expectData(Receive receive) {
    if (receive.envelope.bytes() == 0) {
      receive.succeed();
    } else {
      filling.add(receive);
    }
  }

  /** Gives a receive a message that has waited for it. */
  void deliver(Arrival arrival, Receive receive) {
    byte[] data = arrival.data();
    if (data == null) {
      offersLeft++;
      accept(arrival.offer(), receive);
    } else {
      receive.payload.write(0, MemorySegment.ofArray(data), 0, data.length);
      receive.succeed();
      free(data.length);
    }
  }

  void decline(long offer) {
    out.note(FrameKind.DECLINE, offer);
  }

  /** Lets the peer go on, if it has stopped offering. What is wanted may be among the rest. */
  void askForMoreOffers() {
    if (offersLeft <= 0) {
      offersLeft += SendQueue.OFFERS_AT_A_TIME;
      out.note(FrameKind.MORE_OFFERS, SendQueue.OFFERS_AT_A_TIME);
    }
  }

  /** Moves a frame or so each way, and returns whether anything has happened. */
  boolean advance() {
    Link connected = link;
    if (connected == null) {
      return false;
    }
    boolean received = read(connected);
    if (offersLeft <= 0 && state.mailbox().awaits(peer)) {
      askForMoreOffers();
    }
    return out.advance(connected) || received;
  }

  /** Fails all that needs the peer, which has closed. */
  void leave() {
    link = null;
    out.abandon(Send::failAsOrphan);
    filling.forEach(Receive::failAsOrphan);
    filling.clear();
  }

  /** Data that has been asked for may go straight to its receive. */
  private long peek(Link from) {
    Receive next = filling.peekFirst();
    MemorySegment memory = next == null ? null : next.payload.plain();
    return next == null || memory == null || !next.payload.isAccessible()
        ? from.peek()
        : from.peekInto(
            memory, next.moved, next.envelope.bytes() - next.moved, FrameKind.DATA.header(0, 0));
  }

  private boolean read(Link from) {
    long at = peek(from);
    if (at == Link.NOT_READY) {
      return false;
    }
    long header = from.fingerprint();
    FrameKind kind = FrameKind.of(header);
    BadFrameException.unless(from.length() >= kind.wordBytes(), "is too short");
    if (kind == FrameKind.EAGER) {
      return readMessage(from, at, header);
    }
    if (kind == FrameKind.DATA) {
      return readData(from, at);
    }
    readOther(kind, header, from.inbox().asSlice(at, from.length()));
    release(from);
    return true;
  }

  private boolean readMessage(Link from, long at, long header) {
    int bytes = from.length();
    Envelope message = Envelope.of(peer, header, mixedType, parts.length + bytes);
    Receive receive = state.mailbox().takerOf(message);
    if (receive == null) {
      state.mailbox().keep(this, message, joinParts(from.inbox().asSlice(at, bytes)), 0);
    } else if (receive.payload.isAccessible()) {
      if (parts.length > 0) {
        receive.payload.write(0, MemorySegment.ofArray(parts), 0, parts.length);
      }
      receive.payload.write(parts.length, from.inbox(), at, bytes);
      state.mailbox().remove(receive);
      receive.succeed();
      free(message.bytes());
    } else {
      return false;
    }
    if (parts.length > 0) {
      parts = NO_PARTS;
    }
    release(from);
    state.traffic().addReceived(peer, message.bytes());
    return true;
  }

  private boolean readData(Link from, long at) {
    int bytes = from.length();
    BadFrameException.unless(
        !filling.isEmpty()
            && filling.getFirst().moved + bytes <= filling.getFirst().envelope.bytes(),
        "has data that nobody asked for");
    Receive receive = filling.getFirst();
    if (!receive.payload.isAccessible()) {
      return false;
    }
    if (!from.isDelivered()) {
      receive.payload.write(receive.moved, from.inbox(), at, bytes);
    }
    release(from);
    receive.moved += bytes;
    state.traffic().addReceived(peer, bytes);
    if (receive.moved == receive.envelope.bytes()) {
      filling.removeFirst().succeed();
    }
    return true;
  }

  private void readOther(FrameKind kind, long header, MemorySegment payload) {
    long word = kind.wordBytes() == 0 ? 0 : payload.get(JAVA_LONG_UNALIGNED, 0);
    switch (kind) {
      case PART -> parts = joinParts(payload);
      case OFFER -> readOffer(header, word, payload.get(JAVA_LONG_UNALIGNED, Long.BYTES));
      case ACCEPT -> readAcceptance(header, out.takeOffer(word));
      case DECLINE -> out.takeOffer(word).failAsOrphan();
      case TYPE -> mixedType = word;
      case CREDIT -> out.addCredit(word);
      case MORE_OFFERS -> out.allowOffers(word);
      case FLUSH -> out.note(FrameKind.REPLY, 0);
      case REPLY -> {
        BadFrameException.unless(!questions.isEmpty(), "answers no question");
        questions.removeFirst().accept(word);
      }
      case GET -> {
        Payload wanted =
            state.targetOf(header).range(word, payload.get(JAVA_LONG_UNALIGNED, Long.BYTES));
        out.stream(new Send(state.p2p(), wanted, peer, 0, false, Timeout.NONE));
      }
      case ATOMIC -> out.note(FrameKind.REPLY, state.targetOf(header).answer(header, payload));
      case PUT, ACCUMULATE -> {
        MemorySegment data = payload.asSlice(Long.BYTES);
        state.targetOf(header).update(kind, header, word, data);
        state.traffic().addReceived(peer, data.byteSize());
      }
      case EAGER, DATA -> throw new AssertionError(kind);
    }
  }

  private void readOffer(long header, long offer, long bytes) {
    BadFrameException.unless(bytes >= 0, "offers a negative length");
    Envelope message = Envelope.of(peer, header, mixedType, bytes);
    Receive receive = state.mailbox().takerOf(message);
    if (receive != null) {
      state.mailbox().remove(receive);
      accept(offer, receive);
    } else if (state.isClosing()) {
      decline(offer);
    } else {
      offersLeft--;
      state.mailbox().keep(this, message, null, offer);
    }
  }

  private void accept(long offer, Receive receive) {
    if (state.hasLeft(peer)) {
      receive.failAsOrphan();
      return;
    }
    hasWritten = true;
    boolean comesFromKernel = offer % 2 != 0 && peer != state.rank();
    if (comesFromKernel && receive.payload instanceof KernelPayload kernel) {
      out.note(FrameKind.ACCEPT, FrameKind.BETWEEN_KERNELS, offer);
      kernel.transfer(peer, receive.envelope.bytes());
      state.traffic().addReceived(peer, receive.envelope.bytes());
      receive.succeed();
    } else {
      out.note(FrameKind.ACCEPT, offer);
      expectData(receive);
    }
  }

  private void readAcceptance(long header, Send send) {
    if (FrameKind.detailOf(header) != FrameKind.BETWEEN_KERNELS) {
      out.stream(send);
    } else if (send.payload instanceof KernelPayload kernel) {
      kernel.transfer(peer, kernel.bytes());
      state.traffic().addSent(peer, kernel.bytes());
      send.succeed();
    } else {
      throw new BadFrameException("asks for a kernel that there is not");
    }
  }

  private byte[] joinParts(MemorySegment last) {
    BadFrameException.unless(
        parts.length + last.byteSize() <= state.eagerLimit(), "is beyond the eager limit");
    byte[] whole = Arrays.copyOf(parts, parts.length + (int) last.byteSize());
    MemorySegment.copy(last, JAVA_BYTE, 0, whole, parts.length, (int) last.byteSize());
    return whole;
  }

  private void release(Link from) {
    from.release();
    framesReceived++;
  }

  private void free(long bytes) {
    freedBytes += bytes + SendQueue.ENVELOPE_BYTES;
    if (freedBytes >= SendQueue.creditFor(state.eagerLimit()) / 4 && link != null) {
      out.note(FrameKind.CREDIT, freedBytes);
      freedBytes = 0;
    }
  }
}
