package io.jccl.runtime.transport.tcp;

import io.jccl.spi.Link;
import io.jccl.spi.LinkBrokenException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Frames on a stream: a length, a fingerprint, then the payload. The kernel reads and writes a long
 * payload where it lies, if that is native memory.
 */
final class TcpLink implements Link {
  private static final int HEADER_BYTES = 2 * Long.BYTES;
  static final int MAX_PAYLOAD = 256 * 1024;
  private static final int FRAME_BYTES = HEADER_BYTES + MAX_PAYLOAD;

  /** Where a frame starts in an empty buffer, so that its payload starts on a cache line. */
  private static final int START = 64 - HEADER_BYTES;

  /** How far a read may go beyond the frame in hand; what it takes in may have to be moved. */
  private static final int READ_AHEAD = 4096;

  /** Below this, a copy costs less than a further system call for the header. */
  private static final int LEAST_IN_PLACE = 128 * 1024;

  /** Bounds the inbox, which grows for such a payload if it cannot go straight to its place. */
  private static final int MOST_IN_PLACE = 1 << 20;

  private final int peer;
  private final Supplier<@Nullable SocketChannel> connector;
  private final Arena arena;
  private final MemorySegment outbox;
  private MemorySegment inbox;

  /** From its position to its limit, what is still to be sent. */
  private final ByteBuffer unsent;

  /** From {@link #oldest} to its position, what has been received. */
  private ByteBuffer received;

  private final ByteViews sources = new ByteViews();
  private final ByteViews targets = new ByteViews();

  // A payload that is sent in place, after its header, and what is left of it.
  private MemorySegment source = MemorySegment.NULL;
  private @Nullable ByteBuffer sourceLeft;
  private long sentInPlace;

  // Likewise for the oldest frame received.
  private MemorySegment target = MemorySegment.NULL;
  private @Nullable ByteBuffer targetLeft;
  private long targetOffset;

  private boolean isRevoked;
  private boolean isActive;

  private @Nullable SocketChannel socket;
  private int claimed;
  private int oldest = START;

  TcpLink(int peer, Supplier<@Nullable SocketChannel> connector, Arena arena) {
    this.peer = peer;
    this.connector = connector;
    this.arena = arena;
    this.outbox = arena.allocate(START + FRAME_BYTES, 64);
    this.inbox = arena.allocate(START + FRAME_BYTES + READ_AHEAD, 64);
    this.unsent = outbox.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN).limit(0);
    this.received = inbox.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN).position(START);
  }

  @Override
  public int maxPayload() {
    return MAX_PAYLOAD;
  }

  @Override
  public long claim(int bytes) {
    if (socket() == null || !flush()) {
      return NOT_READY;
    }
    claimed = bytes;
    return START + HEADER_BYTES;
  }

  @Override
  public MemorySegment outbox() {
    return outbox;
  }

  @Override
  public void commit(long fingerprint) {
    send(claimed, fingerprint, claimed);
  }

  @Override
  public int zeroCopyBytes(MemorySegment memory, long bytes) {
    return memory.isNative() && bytes >= LEAST_IN_PLACE ? (int) Math.min(bytes, MOST_IN_PLACE) : 0;
  }

  @Override
  public long sendZeroCopy(MemorySegment memory, long offset, int bytes, long fingerprint) {
    if (claim(bytes) == NOT_READY) {
      return NOT_READY;
    }
    long frame = sentInPlace;
    sourceLeft = sources.of(memory, offset, bytes);
    source = memory;
    send(bytes, fingerprint, 0);
    return frame;
  }

  @Override
  public boolean isReleased(long frame) {
    if (frame >= sentInPlace) {
      flush();
    }
    return frame < sentInPlace;
  }

  /**
   * Works on the connection, gives the kernel what it takes, and returns whether it has everything.
   */
  boolean flush() {
    SocketChannel connected = socket();
    if (connected != null && unsent.hasRemaining()) {
      write(connected, unsent);
    }
    ByteBuffer left = sourceLeft;
    if (connected != null && left != null && !unsent.hasRemaining() && isAccessible(source)) {
      write(connected, left);
      if (!left.hasRemaining()) {
        forgetSource();
        sentInPlace++;
      }
    }
    return !unsent.hasRemaining() && sourceLeft == null;
  }

  boolean takeActivity() {
    boolean wasActive = isActive;
    isActive = false;
    return wasActive;
  }

  /** Lets go of the program's memory. A frame that is under way there never ends. */
  void revoke() {
    isRevoked |= sourceLeft != null || targetLeft != null;
    forgetSource();
    forgetTarget();
  }

  @Override
  public long peek() {
    return peekInto(MemorySegment.NULL, 0, 0, 0);
  }

  @Override
  public long peekInto(MemorySegment memory, long offset, long room, long fingerprint) {
    SocketChannel connected = socket();
    if (connected == null) {
      return NOT_READY;
    }
    if (targetLeft == null && missingBytes() > 0 && !suitsInPlace(memory, room, fingerprint)) {
      readFrame(connected);
    }
    if (targetLeft == null && suitsInPlace(memory, room, fingerprint)) {
      beginInPlace(memory, offset);
    }
    ByteBuffer left = targetLeft;
    if (left == null) {
      return missingBytes() > 0 ? NOT_READY : oldest + HEADER_BYTES;
    }
    if (left.hasRemaining() && isAccessible(target)) {
      read(connected, left);
    }
    return left.hasRemaining() ? NOT_READY : targetOffset;
  }

  @Override
  public MemorySegment inbox() {
    return isDelivered() ? target : inbox;
  }

  @Override
  public boolean isDelivered() {
    return targetLeft != null;
  }

  @Override
  public int length() {
    long length = received.getLong(oldest);
    if (length < 0 || length > MOST_IN_PLACE) {
      throw broken("it announced a frame of " + length + " bytes", null);
    }
    return (int) length;
  }

  @Override
  public long fingerprint() {
    return received.getLong(oldest + Long.BYTES);
  }

  @Override
  public void release() {
    oldest += HEADER_BYTES + (isDelivered() ? 0 : length());
    forgetTarget();
  }

  private void send(int length, long fingerprint, int bytesInOutbox) {
    unsent.limit(START + HEADER_BYTES + bytesInOutbox).position(START);
    unsent.putLong(START, length).putLong(START + Long.BYTES, fingerprint);
    flush();
  }

  private boolean suitsInPlace(MemorySegment memory, long room, long fingerprint) {
    return room >= LEAST_IN_PLACE
        && memory.isNative()
        && received.position() - oldest >= HEADER_BYTES
        && missingBytes() > READ_AHEAD
        && length() <= room
        && fingerprint() == fingerprint;
  }

  /** Moves what came with the header, which alone stays in the inbox. */
  private void beginInPlace(MemorySegment memory, long offset) {
    int payload = oldest + HEADER_BYTES;
    int held = received.position() - payload;
    MemorySegment.copy(inbox, payload, memory, offset, held);
    received.position(payload);
    targetLeft = targets.of(memory, offset + held, length() - held);
    target = memory;
    targetOffset = offset;
  }

  private void forgetSource() {
    source = MemorySegment.NULL;
    sourceLeft = null;
  }

  private void forgetTarget() {
    target = MemorySegment.NULL;
    targetLeft = null;
  }

  /** Confined memory waits for its own thread, which is in a blocking call. */
  private static boolean isAccessible(MemorySegment memory) {
    return memory.isAccessibleBy(Thread.currentThread());
  }

  private int missingBytes() {
    int held = received.position() - oldest;
    return held < HEADER_BYTES ? HEADER_BYTES - held : HEADER_BYTES + length() - held;
  }

  private void readFrame(SocketChannel connected) {
    if (oldest != START) {
      int held = received.position() - oldest;
      MemorySegment.copy(inbox, oldest, inbox, START, held);
      received.position(START + held);
      oldest = START;
    }
    int limit = received.position() + missingBytes() + READ_AHEAD;
    if (limit > inbox.byteSize()) {
      inbox = arena.allocate(START + HEADER_BYTES + MOST_IN_PLACE + READ_AHEAD, 64).copyFrom(inbox);
      received = inbox.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN).position(received.position());
    }
    received.limit(limit);
    read(connected, received);
  }

  private void write(SocketChannel connected, ByteBuffer bytes) {
    try {
      isActive |= connected.write(bytes) > 0;
    } catch (IOException e) {
      unsent.limit(0);
      revoke();
      throw broken(String.valueOf(e.getMessage()), e);
    }
  }

  private void read(SocketChannel connected, ByteBuffer bytes) {
    try {
      int count = connected.read(bytes);
      isActive |= count > 0;
      if (count < 0) {
        throw broken("it closed the connection", null);
      }
    } catch (IOException e) {
      throw broken(String.valueOf(e.getMessage()), e);
    }
  }

  private @Nullable SocketChannel socket() {
    if (socket == null) {
      socket = connector.get();
    }
    return isRevoked ? null : socket;
  }

  private LinkBrokenException broken(String reason, @Nullable IOException cause) {
    return new LinkBrokenException(peer, "TCP: " + reason, cause);
  }
}
