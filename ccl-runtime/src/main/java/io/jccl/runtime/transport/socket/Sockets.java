package io.jccl.runtime.transport.socket;

import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Small things that all users of sockets need. */
public final class Sockets {
  static final int NONCE_BYTES = 16;

  private static final SecureRandom RANDOM = new SecureRandom();

  private Sockets() {}

  /** Returns text that nobody can guess. */
  public static String newSecret() {
    return HexFormat.of().formatHex(nonce());
  }

  /** Returns an address as text that means the same on another host. */
  public static String format(InetSocketAddress address) {
    return format(address.getAddress()) + " " + address.getPort();
  }

  public static String format(InetAddress address) {
    return address.getHostAddress().replaceFirst("%.*", "");
  }

  /**
   * Reads an address and a port as {@link #format(InetSocketAddress)} wrote them, with no name
   * look-up.
   */
  public static InetSocketAddress parse(String text) {
    int gap = text.indexOf(' ');
    return new InetSocketAddress(
        InetAddress.ofLiteral(text.substring(0, Math.max(0, gap))),
        Integer.parseInt(text.substring(gap + 1)));
  }

  /** Returns the address that stands for all of this host's. */
  public static InetAddress anyAddress() {
    return new InetSocketAddress(0).getAddress();
  }

  /** Returns whether both ends of a connection are on this host. */
  public static boolean isLocal(SocketChannel channel) {
    InetAddress near = channel.socket().getLocalAddress();
    return near.isLoopbackAddress() || near.equals(channel.socket().getInetAddress());
  }

  /** Returns a socket that never blocks, for dialling an address. */
  public static SocketChannel open(InetSocketAddress address) throws IOException {
    SocketChannel socket = SocketChannel.open(familyOf(address.getAddress()));
    socket.configureBlocking(false);
    return socket;
  }

  /** Closes something of which nothing more is wanted. */
  public static void closeQuietly(Closeable closeable) {
    try {
      closeable.close();
    } catch (IOException _) {
      // The descriptor is released all the same.
    }
  }

  static byte[] nonce() {
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    return nonce;
  }

  static ProtocolFamily familyOf(InetAddress address) {
    return address instanceof Inet4Address
        ? StandardProtocolFamily.INET
        : StandardProtocolFamily.INET6;
  }
}
