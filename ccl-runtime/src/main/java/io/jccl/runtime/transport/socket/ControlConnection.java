package io.jccl.runtime.transport.socket;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Whole messages over a socket that has passed its {@link Handshake}. Nothing blocks. */
public final class ControlConnection implements AutoCloseable {
  private static final int LONGEST_MESSAGE = 64 << 20;

  private final SocketChannel socket;
  private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;

  public ControlConnection(SocketChannel socket) {
    this.socket = socket;
  }

  public SocketChannel socket() {
    return socket;
  }

  /** Returns the address of this end. */
  public InetAddress localAddress() {
    return socket.socket().getLocalAddress();
  }

  /** Queues a message, which the caller does not change afterwards, and sends what it can. */
  public void send(byte[] message) {
    unsent.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, message.length));
    unsent.add(ByteBuffer.wrap(message));
    flush();
  }

  /** Sends what it can, and returns whether nothing is left. */
  public boolean flush() {
    try {
      if (!unsent.isEmpty()) {
        socket.write(unsent.toArray(ByteBuffer[]::new));
        unsent.removeIf(buffer -> !buffer.hasRemaining());
      }
    } catch (IOException _) {
      // Only reading reports a lost peer, so that its last words are heard first.
      unsent.clear();
    }
    return unsent.isEmpty();
  }

  /**
   * Returns the next message, if all of it has come.
   *
   * @throws IOException once the peer has gone and all its messages have been taken
   */
  public byte @Nullable [] poll() throws IOException {
    if (body == null) {
      if (!fill(length)) {
        return null;
      }
      int bytes = length.getInt(0);
      if (bytes < 0 || bytes > LONGEST_MESSAGE) {
        throw new ProtocolException("it announced a message of " + bytes + " bytes");
      }
      length.clear();
      body = ByteBuffer.allocate(bytes);
    }
    if (!fill(body)) {
      return null;
    }
    byte[] message = body.array();
    body = null;
    return message;
  }

  @Override
  public void close() {
    Sockets.closeQuietly(socket);
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    if (buffer.hasRemaining() && socket.read(buffer) < 0) {
      throw new EOFException("its connection closed");
    }
    return !buffer.hasRemaining();
  }
}
