package io.jccl.runtime.transport.socket;

import io.jccl.spi.Backoff;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whole messages over a socket that has passed its {@link Handshake}. Nothing blocks. */
public final class ControlConnection implements AutoCloseable {
  private static final int LONGEST_MESSAGE = 64 << 20;
  private static final int USUAL_BYTES = 1024;
  private static final long LINGER_NANOS = 1_000_000_000;

  private final SocketChannel socket;

  // Each holds its bytes from its position to its limit.
  private ByteBuffer unsent = empty(USUAL_BYTES);
  private ByteBuffer unread = empty(USUAL_BYTES);

  /** Whether the last read took all that the socket had, which spares the next. */
  private boolean isDrained;

  public ControlConnection(SocketChannel socket) {
    this.socket = socket;
  }

  /** Closes with care: unread input would reset a connection, and lose its last messages. */
  public static void closeAll(Collection<ControlConnection> connections) {
    List<ControlConnection> open = new ArrayList<>(connections);
    long start = System.nanoTime();
    Backoff.until(
        () -> {
          open.removeIf(ControlConnection::hasEnded);
          return open.isEmpty() || System.nanoTime() - start > LINGER_NANOS;
        });
    connections.forEach(ControlConnection::close);
  }

  public SocketChannel socket() {
    return socket;
  }

  /** Queues a message for {@link #flush}. */
  public void send(byte[] message) {
    int end = unsent.limit();
    int bytes = Integer.BYTES + message.length;
    if (end + bytes > unsent.capacity()) {
      unsent = ByteBuffer.allocate(2 * unsent.remaining() + bytes).put(unsent).flip();
      end = unsent.limit();
    }
    unsent.limit(end + bytes).putInt(end, message.length).put(end + Integer.BYTES, message);
  }

  /** Sends what it can, and returns whether nothing is left. */
  public boolean flush() {
    try {
      if (unsent.hasRemaining()) {
        socket.write(unsent);
      }
      if (unsent.hasRemaining()) {
        return false;
      }
    } catch (IOException _) {
      // Only reading reports a lost peer, so that its last messages are read first.
    }
    unsent = unsent.capacity() == USUAL_BYTES ? unsent.limit(0) : empty(USUAL_BYTES);
    return true;
  }

  /**
   * Returns the next message, if all of it has come.
   *
   * @throws IOException once the peer has gone and all its messages have been taken
   */
  public byte @Nullable [] poll() throws IOException {
    for (int needed = neededBytes(); unread.remaining() < needed; needed = neededBytes()) {
      if (isDrained) {
        isDrained = false;
        return null;
      }
      int capacity = Math.max(needed, USUAL_BYTES);
      unread =
          capacity == unread.capacity()
              ? unread.compact()
              : ByteBuffer.allocate(capacity).put(unread);
      try {
        if (socket.read(unread) < 0) {
          throw new EOFException("its connection closed");
        }
        isDrained = unread.hasRemaining();
      } finally {
        unread.flip();
      }
    }
    byte[] message = new byte[unread.getInt()];
    unread.get(message);
    return message;
  }

  @Override
  public void close() {
    Sockets.closeQuietly(socket);
  }

  private int neededBytes() throws ProtocolException {
    int bytes = unread.remaining() < Integer.BYTES ? 0 : unread.getInt(unread.position());
    if (bytes < 0 || bytes > LONGEST_MESSAGE) {
      throw new ProtocolException("it announced a message of " + bytes + " bytes");
    }
    return Integer.BYTES + bytes;
  }

  private boolean hasEnded() {
    try {
      if (flush()) {
        socket.shutdownOutput();
      }
      poll();
      return false;
    } catch (IOException _) {
      return true;
    }
  }

  private static ByteBuffer empty(int capacity) {
    return ByteBuffer.allocate(capacity).limit(0);
  }
}
