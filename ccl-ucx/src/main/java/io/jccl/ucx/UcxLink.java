package io.jccl.ucx;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Frames as tagged messages, under flow control by credit.
 *
 * <p>Credit rides on frames going the other way, so an exchange of small messages needs no others.
 * But the peer may not be reading those, so each frame also tells what credit its sender had heard
 * of, and the receiver sends credit by itself once that lags by half a window.
 *
 * <p>Over TCP, UCX reports a small message as sent once it has copied it, and keeps what a full
 * socket refuses until it is next polled. It takes no message before the last has left, so when the
 * socket may be full we follow a small frame with a <i>trailing credit</i>, which can wait.
 */
final class UcxLink implements Link {
  /** A backlog that fits any socket's buffer. */
  private static final int SMALL_BACKLOG_BYTES = 16 * 1024;

  private enum FollowUp {
    NONE,
    NEEDED,
    SENT
  }

  private final UcxNetwork network;
  private final Context context;
  private final Peer peer;
  private final Window sent;
  private final Window released;
  private final int slots;
  private final Bulk bulk;
  private @Nullable Outbox outbox;
  private @Nullable Inbox inbox;
  private @Nullable Credits credits;
  private long claimedSlot = NOT_READY;
  private int claimedBytes;
  private long peekedSlot = NOT_READY;
  private FollowUp followUp = FollowUp.NONE;
  private boolean watched;

  UcxLink(UcxNetwork network, Context context, Peer peer, int slots) {
    this.slots = slots;
    this.sent = new Window(slots);
    this.released = new Window(slots);
    this.bulk = new Bulk(context, peer);
    this.network = network;
    this.context = context;
    this.peer = peer;
  }

  @Override
  public int maxPayload() {
    return Frame.MAX_PAYLOAD;
  }

  @Override
  public long claim(int bytes) {
    if (bytes < 0 || bytes > Frame.MAX_PAYLOAD) {
      throw new IllegalArgumentException(
          "A frame holds 0 to " + Frame.MAX_PAYLOAD + " bytes, not " + bytes + ".");
    }
    network.checkOpen();
    credits().collect(sent);
    claimedSlot = bulk.advanceSend() && sent.hasRoomFor(bytes) ? sendSlots().claim() : NOT_READY;
    claimedBytes = bytes;
    return claimedSlot == NOT_READY ? NOT_READY : claimedSlot + Frame.PAYLOAD;
  }

  @Override
  public MemorySegment outbox() {
    return sendSlots().memory();
  }

  @Override
  public void commit(long fingerprint) {
    commit(fingerprint, claimedBytes);
  }

  @Override
  public int zeroCopyBytes(MemorySegment memory, long bytes) {
    return bytes >= Bulk.LEAST_BYTES && memory.isNative() && context.hasRendezvous()
        ? (int) Math.min(bytes, Bulk.MOST_BYTES)
        : 0;
  }

  @Override
  public long sendZeroCopy(MemorySegment memory, long offset, int bytes, long fingerprint) {
    if (claim(0) == NOT_READY) {
      return NOT_READY;
    }
    commit(fingerprint, -bytes);
    return bulk.send(memory, offset, bytes);
  }

  @Override
  public boolean isReleased(long frame) {
    var _ = bulk.advanceSend();
    return bulk.endedSends() > frame;
  }

  private void commit(long fingerprint, int length) {
    if (claimedSlot == NOT_READY) {
      throw new IllegalStateException("No frame is claimed.");
    }
    MemorySegment memory = outbox();
    memory.set(JAVA_LONG, claimedSlot + Frame.FINGERPRINT, fingerprint);
    memory.set(JAVA_INT, claimedSlot + Frame.LENGTH, length);
    memory.set(JAVA_INT, claimedSlot + Frame.CREDIT, released.added());
    memory.set(JAVA_INT, claimedSlot + Frame.CREDIT_HEARD, sent.credited());
    sendSlots().sendClaimed(claimedBytes);
    claimedSlot = NOT_READY;
    sent.add(claimedBytes);
    boolean copied = claimedBytes < Tuning.ZERO_COPY_BYTES;
    boolean mayBeFull = length < 0 || (copied && sent.bytes() > SMALL_BACKLOG_BYTES);
    followUp = mayBeFull ? FollowUp.NEEDED : FollowUp.NONE;
    watch();
  }

  @Override
  public long peek() {
    return peekInto(MemorySegment.NULL, 0, 0, 0);
  }

  @Override
  public long peekInto(MemorySegment memory, long offset, long room, long fingerprint) {
    network.checkOpen();
    peekedSlot = receiveSlots().peek();
    if (peekedSlot == NOT_READY) {
      return NOT_READY;
    }
    int length = headerInt(Frame.LENGTH);
    if (length >= 0) {
      return peekedSlot + Frame.PAYLOAD;
    }
    if (!bulk.isReceiving()) {
      boolean fits = -length <= room && fingerprint() == fingerprint && memory.isNative();
      bulk.receive(fits ? memory : null, offset, -length);
    }
    return bulk.peek();
  }

  @Override
  public boolean isDelivered() {
    return bulk.isDelivered();
  }

  @Override
  public MemorySegment inbox() {
    return bulk.isReceiving() ? bulk.memory() : receiveSlots().memory();
  }

  @Override
  public int length() {
    return Math.abs(headerInt(Frame.LENGTH));
  }

  @Override
  public long fingerprint() {
    return receiveSlots().memory().get(JAVA_LONG, peeked(Frame.FINGERPRINT));
  }

  @Override
  public void release() {
    released.add(Math.max(0, headerInt(Frame.LENGTH)));
    bulk.release();
    released.credit(headerInt(Frame.CREDIT_HEARD));
    sent.credit(headerInt(Frame.CREDIT));
    peekedSlot = NOT_READY;
    receiveSlots().release();
    // Trailing credits would pile up at a rank that only receives.
    credits().collect(sent);
    if (released.isHalfFull()) {
      sendCredit();
    }
  }

  /** Returns whether every committed frame will arrive with no further call on this side. */
  boolean advance() {
    boolean taken = outbox == null || (bulk.isFlushed() && outbox.isEmpty());
    if (taken && followUp == FollowUp.NEEDED) {
      followUp = FollowUp.SENT;
      sendCredit();
    }
    boolean creditTaken = credits().advance();
    if (creditTaken && followUp == FollowUp.SENT) {
      followUp = FollowUp.NONE;
    }
    watched = !taken || !creditTaken;
    return taken && followUp == FollowUp.NONE;
  }

  /** Returns whether {@link #advance} has work left. */
  boolean isWatched() {
    return watched;
  }

  void sayGoodbye() {
    if (peer.isConnected()) {
      credits().sayGoodbye();
    }
  }

  void revoke() {
    bulk.revoke();
  }

  void close() {
    bulk.close();
    if (outbox != null) {
      outbox.close();
    }
    if (inbox != null) {
      inbox.close();
    }
    if (credits != null) {
      credits.close();
    }
  }

  private void sendCredit() {
    released.credit(released.added());
    credits().send(released.added());
    watch();
  }

  private void watch() {
    if (!watched) {
      watched = true;
      network.watch(this);
    }
  }

  private int headerInt(int field) {
    return receiveSlots().memory().get(JAVA_INT, peeked(field));
  }

  private long peeked(int field) {
    if (peekedSlot == NOT_READY) {
      throw new IllegalStateException("No frame has been peeked at.");
    }
    return peekedSlot + field;
  }

  private Outbox sendSlots() {
    if (outbox == null) {
      network.checkOpen();
      outbox = new Outbox(context, peer, slots);
    }
    return outbox;
  }

  private Inbox receiveSlots() {
    if (inbox == null) {
      network.checkOpen();
      inbox = new Inbox(context, peer, slots);
    }
    return inbox;
  }

  private Credits credits() {
    if (credits == null) {
      credits = new Credits(context, peer);
    }
    return credits;
  }
}
