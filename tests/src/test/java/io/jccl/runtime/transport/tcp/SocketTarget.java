package io.jccl.runtime.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.spi.Link;
import io.jccl.spi.LinkBrokenException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Fuzzes what comes over a socket on loopback. The other end hangs up after its bytes. */
public final class SocketTarget {
  private static ServerSocketChannel server;

  private SocketTarget() {}

  public static void handshake(byte[] input) throws IOException {
    Handshake handshake = Handshake.dial(address(), "secret", 1);
    try (SocketChannel _ = handshake.socket();
        SocketChannel _ = answer(input)) {
      while (!handshake.advance()) {
        Thread.onSpinWait();
      }
    } catch (IOException _) {
      return;
    }
    throw new AssertionError("A stranger was let in.");
  }

  public static void frames(byte[] input) throws IOException {
    try (SocketChannel socket = SocketChannel.open(address());
        SocketChannel _ = answer(input);
        Arena arena = Arena.ofConfined()) {
      var link = new TcpLink(1, () -> socket, arena);
      for (long taken = 0; ; ) {
        long at = link.peek();
        if (at != Link.NOT_READY) {
          taken += link.inbox().asSlice(at, link.length()).byteSize();
          assertThat(taken).isLessThan(input.length);
          link.release();
        }
      }
    } catch (LinkBrokenException _) {
      // Every input ends so, at the latest with its last byte.
    }
  }

  public static InetSocketAddress address() throws IOException {
    if (server == null) {
      server = ServerSocketChannel.open();
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }
    return (InetSocketAddress) server.getLocalAddress();
  }

  private static SocketChannel answer(byte[] input) throws IOException {
    SocketChannel other = server.accept();
    // Otherwise closed connections would use up the ports.
    other.setOption(StandardSocketOptions.SO_LINGER, 0);
    other.write(ByteBuffer.wrap(input));
    return other.shutdownOutput();
  }
}
