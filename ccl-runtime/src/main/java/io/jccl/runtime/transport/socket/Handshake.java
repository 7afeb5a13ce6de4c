package io.jccl.runtime.transport.socket;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.InvalidKeyException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Two ends of a socket prove to each other that they know a secret, without blocking. Both send a
 * greeting with a nonce; the dialler sends its rank and a proof; only if that holds does the
 * listener send its own. So a stranger learns nothing, and is read for 60 bytes at most.
 */
public final class Handshake {
  private static final byte[] MAGIC = "JCCL-v1\n".getBytes(US_ASCII);
  private static final int GREETING_BYTES = MAGIC.length + Sockets.NONCE_BYTES;
  private static final int PROOF_BYTES = Integer.BYTES + 32;

  private final SocketChannel socket;
  private final String secret;
  private final int rank;
  private final boolean dialling;
  private final byte[] ownGreeting;
  private final ByteBuffer peerGreeting = ByteBuffer.allocate(GREETING_BYTES);
  private final ByteBuffer peerProof = ByteBuffer.allocate(PROOF_BYTES);
  private boolean greeted;
  private int peer = -1;

  /** The other end speaks JCCL, but with another secret. */
  public static final class WrongSecretException extends IOException {
    private static final long serialVersionUID = 1;

    WrongSecretException() {
      super("it has another JCCL_SECRET, or belongs to another job");
    }
  }

  Handshake(SocketChannel socket, String secret, int rank, boolean dialling) {
    this.socket = socket;
    this.secret = secret;
    this.rank = rank;
    this.dialling = dialling;
    this.ownGreeting = ByteBuffer.allocate(GREETING_BYTES).put(MAGIC).put(Sockets.nonce()).array();
  }

  /**
   * Loads the JDK's cryptography, which is slow. Otherwise one end would wait while the other did.
   */
  public static void prepare() {
    var _ = newMac();
  }

  /** Returns whether the first 8 bytes from a socket are those that a rank sends. */
  public static boolean beginsGreeting(byte[] first) {
    return Arrays.equals(first, MAGIC);
  }

  /** Starts to connect to a {@link Listener}. */
  public static Handshake dial(InetSocketAddress address, String secret, int rank)
      throws IOException {
    SocketChannel socket = Sockets.open(address);
    try {
      socket.connect(address);
    } catch (IOException e) {
      Sockets.closeQuietly(socket);
      throw e;
    }
    return dial(socket, secret, rank);
  }

  /** Likewise, on a socket that the caller connects. */
  public static Handshake dial(SocketChannel socket, String secret, int rank) {
    return new Handshake(socket, secret, rank, true);
  }

  /** Does what can be done now, and returns whether both ends have proved themselves. */
  public boolean advance() throws IOException {
    if (!greeted) {
      if (!socket.finishConnect()) {
        return false;
      }
      socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
      write(ownGreeting);
      greeted = true;
    }
    if (peerGreeting.hasRemaining()) {
      if (!fill(peerGreeting)) {
        return false;
      }
      checkGreeting();
      if (dialling) {
        write(proof(true, rank));
      }
    }
    if (peer < 0 && fill(peerProof)) {
      checkProof();
    }
    return peer >= 0;
  }

  public SocketChannel socket() {
    return socket;
  }

  /** Returns the rank that the other end proved to be. */
  public int peer() {
    return peer;
  }

  private void checkGreeting() throws ProtocolException {
    // A socket that dials a free port of its own host can end up connected to itself.
    if (!Arrays.equals(peerGreeting.array(), 0, MAGIC.length, MAGIC, 0, MAGIC.length)
        || Arrays.equals(peerGreeting.array(), ownGreeting)) {
      throw new ProtocolException("what answers there is not JCCL");
    }
  }

  private void checkProof() throws IOException {
    int claimed = peerProof.getInt(0);
    boolean holds =
        claimed >= 0 && MessageDigest.isEqual(peerProof.array(), proof(!dialling, claimed));
    if (!dialling) {
      write(holds ? proof(false, rank) : new byte[PROOF_BYTES]);
    }
    if (!holds) {
      throw new WrongSecretException();
    }
    peer = claimed;
  }

  private byte[] proof(boolean ofDialler, int prover) {
    try {
      Mac mac = newMac();
      mac.init(new SecretKeySpec(("jccl " + secret).getBytes(UTF_8), mac.getAlgorithm()));
      mac.update(ByteBuffer.allocate(5).put((byte) (ofDialler ? 1 : 0)).putInt(prover).array());
      mac.update(dialling ? ownGreeting : peerGreeting.array());
      mac.update(dialling ? peerGreeting.array() : ownGreeting);
      return ByteBuffer.allocate(PROOF_BYTES).putInt(prover).put(mac.doFinal()).array();
    } catch (InvalidKeyException e) {
      throw new IllegalStateException("HMAC takes any key, but this JVM's does not.", e);
    }
  }

  private static Mac newMac() {
    try {
      return Mac.getInstance("HmacSHA256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM must have HmacSHA256, but this one has not.", e);
    }
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    if (socket.read(buffer) < 0) {
      throw new EOFException("it hung up during the handshake");
    }
    return !buffer.hasRemaining();
  }

  private void write(byte[] bytes) throws IOException {
    if (socket.write(ByteBuffer.wrap(bytes)) < bytes.length) {
      throw new IOException("a new socket had no room for " + bytes.length + " bytes");
    }
  }
}
