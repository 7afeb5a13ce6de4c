package io.jccl.runtime.bootstrap.store;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.Store;
import io.jccl.runtime.transport.socket.Handshake;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A client of PyTorch's TCPStore, with a connection for each call. Not thread-safe. */
public final class TcpStore implements Store {
  private static final int TIMEOUT_MILLIS = 3000;
  private static final int LONGEST = 1024;

  private static final byte VALIDATE = 0;
  private static final int VALIDATION = 0x3C85F7CE;
  private static final int SET = 1;
  private static final int COMPARE_SET = 2;

  /**
   * A store from before VALIDATE takes it for a SET, and the next 8 bytes for a length. With a key
   * of this size that length is beyond any address space, so it hangs up and allocates nothing.
   */
  private static final int KEY_BYTES = 256;

  /** COMPARE_SET answers with the expected value if there is no key, where GET would fail. */
  private static final String ABSENT = "?";

  private final InetSocketAddress address;
  private boolean validates = true;

  /** What listens there is a rank. */
  public static final class RankAnswersException extends IOException {
    private static final long serialVersionUID = 1;

    RankAnswersException() {
      super("a JCCL rank is listening there");
    }
  }

  public TcpStore(InetSocketAddress address) {
    this.address = address;
  }

  @Override
  public void put(String key, String value) throws IOException {
    var _ = ask(key, Optional.of(value));
  }

  @Override
  public Optional<String> get(String key) throws IOException {
    return Optional.of(ask(key, Optional.empty())).filter(value -> !value.equals(ABSENT));
  }

  /** Returns a key's value, after setting any new one. */
  private String ask(String key, Optional<String> value) throws IOException {
    String padded = key + ".".repeat(KEY_BYTES - key.length());
    try {
      return exchange(padded, value);
    } catch (ConnectException e) {
      throw e;
    } catch (EOFException | SocketException _) {
      validates = !validates;
      return exchange(padded, value);
    }
  }

  private String exchange(String key, Optional<String> value) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(2 * LONGEST).order(LITTLE_ENDIAN);
    if (validates) {
      request.put(VALIDATE).putInt(VALIDATION);
    }
    value.ifPresent(text -> add(request, SET, key, text));
    add(request, COMPARE_SET, key, ABSENT, ABSENT);
    try (var socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(address, TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.getOutputStream().write(request.array(), 0, request.position());
      var in = new DataInputStream(socket.getInputStream());
      byte[] header = new byte[Long.BYTES];
      in.readFully(header);
      if (Handshake.beginsGreeting(header)) {
        throw new RankAnswersException();
      }
      long length = ByteBuffer.wrap(header).order(LITTLE_ENDIAN).getLong();
      if (length < 0 || length > LONGEST) {
        throw new IOException("what answers at " + address + " is not PyTorch's store");
      }
      return new String(in.readNBytes((int) length), US_ASCII);
    }
  }

  private void add(ByteBuffer request, int query, String... fields) {
    request.put((byte) (validates ? query : query - 1));
    for (String field : fields) {
      request.putLong(field.length()).put(field.getBytes(US_ASCII));
    }
  }
}
