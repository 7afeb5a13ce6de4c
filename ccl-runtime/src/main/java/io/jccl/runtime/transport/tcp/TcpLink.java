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

/** Frames on a stream: a length, a fingerprint, then the payload. */
final class TcpLink implements Link {
  private static final int HEADER_BYTES = 2 * Long.BYTES;
  static final int MAX_PAYLOAD = 256 * 1024;
  private static final int FRAME_BYTES = HEADER_BYTES + MAX_PAYLOAD;

  /** Where a frame starts in an empty buffer, so that its payload starts on a cache line. */
  private static final int START = 64 - HEADER_BYTES;

  /** How far a read may go beyond the frame in hand; what it takes in may have to be moved. */
  private static final int READ_AHEAD = 4096;

  private final int peer;
  private final Supplier<@Nullable SocketChannel> connector;
  private final MemorySegment outbox;
  private final MemorySegment inbox;

  /** From its position to its limit, what is still to be sent. */
  private final ByteBuffer unsent;

  /** From {@link #oldest} to its position, what has been received. */
  private final ByteBuffer received;

  private @Nullable SocketChannel socket;
  private int claimed;
  private int oldest = START;

  TcpLink(int peer, Supplier<@Nullable SocketChannel> connector, Arena arena) {
    this.peer = peer;
    this.connector = connector;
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
    unsent.limit(START + HEADER_BYTES + claimed).position(START);
    unsent.putLong(START, claimed).putLong(START + Long.BYTES, fingerprint);
    flush();
  }

  /**
   * Works on the connection, gives the kernel what it takes, and returns whether it has everything.
   */
  boolean flush() {
    SocketChannel connected = socket();
    if (connected != null && unsent.hasRemaining()) {
      try {
        connected.write(unsent);
      } catch (IOException e) {
        unsent.limit(0);
        throw broken(String.valueOf(e.getMessage()), e);
      }
    }
    return !unsent.hasRemaining();
  }

  @Override
  public long peek() {
    if (missingBytes() > 0) {
      SocketChannel connected = socket();
      if (connected == null) {
        return NOT_READY;
      }
      read(connected);
    }
    return missingBytes() > 0 ? NOT_READY : oldest + HEADER_BYTES;
  }

  @Override
  public MemorySegment inbox() {
    return inbox;
  }

  @Override
  public int length() {
    long length = received.getLong(oldest);
    if (length < 0 || length > MAX_PAYLOAD) {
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
    oldest += HEADER_BYTES + length();
  }

  private int missingBytes() {
    int held = received.position() - oldest;
    return held < HEADER_BYTES ? HEADER_BYTES - held : HEADER_BYTES + length() - held;
  }

  private void read(SocketChannel connected) {
    if (oldest != START) {
      int held = received.position() - oldest;
      MemorySegment.copy(inbox, oldest, inbox, START, held);
      received.position(START + held);
      oldest = START;
    }
    received.limit(received.position() + missingBytes() + READ_AHEAD);
    try {
      if (connected.read(received) < 0) {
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
    return socket;
  }

  private LinkBrokenException broken(String reason, @Nullable IOException cause) {
    return new LinkBrokenException(peer, "TCP: " + reason, cause);
  }
}
