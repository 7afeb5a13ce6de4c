package io.jccl.runtime.transport.socket;

import io.jccl.spi.Ports;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A port that lets in those who know the secret. It never blocks, and has no thread. */
public final class Listener implements AutoCloseable {
  private static final int BACKLOG = 4096;

  /** Beyond this, the oldest unproven socket is dropped. A real rank dials again. */
  private static final int MOST_UNPROVEN = 256;

  private final ServerSocketChannel server;
  private volatile InetSocketAddress address;
  private final Deque<Handshake> unproven = new ArrayDeque<>();
  private @Nullable Selector selector;

  private Listener(ServerSocketChannel server) throws IOException {
    this.server = server;
    this.address = (InetSocketAddress) server.getLocalAddress();
  }

  /** Listens at an address; port 0 is any free one. */
  public static Listener bind(InetSocketAddress address) throws IOException {
    ServerSocketChannel server =
        address.getAddress().isAnyLocalAddress()
            ? ServerSocketChannel.open()
            : ServerSocketChannel.open(Sockets.familyOf(address.getAddress()));
    try {
      server.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      server.bind(address, BACKLOG).configureBlocking(false);
      return new Listener(server);
    } catch (IOException e) {
      Sockets.closeQuietly(server);
      throw e;
    }
  }

  /** Listens on the first of some ports that is free. */
  public static Listener bind(InetAddress address, Ports ports) throws IOException {
    for (int port = ports.first(); ; port++) {
      try {
        return bind(new InetSocketAddress(address, port));
      } catch (BindException e) {
        if (ports.isAny()) {
          throw e;
        }
        if (port == ports.last()) {
          throw new IOException(
              "no port of JCCL_PORT_RANGE, %s, can be had (%s)".formatted(ports, e.getMessage()),
              e);
        }
      }
    }
  }

  public InetSocketAddress address() {
    return address;
  }

  /** Gives one that listens on all interfaces the {@link #address} that peers are to dial. */
  public void advertise(InetAddress own) {
    address = new InetSocketAddress(own, address().getPort());
  }

  /** Has a selector wake whenever there is work for {@link #poll}. */
  public void register(Selector waker) throws IOException {
    selector = waker;
    server.register(waker, SelectionKey.OP_ACCEPT, this);
  }

  /** Advances all handshakes as the given rank, and hands over those that succeed. */
  public void poll(String secret, int rank, Consumer<Handshake> proven) throws IOException {
    for (int taken = 0; taken < MOST_UNPROVEN / 4; taken++) {
      SocketChannel socket = server.accept();
      if (socket == null) {
        break;
      }
      unproven.add(new Handshake(socket, secret, rank, false));
      socket.configureBlocking(false);
      if (selector != null) {
        socket.register(selector, SelectionKey.OP_READ, this);
      }
      if (unproven.size() > MOST_UNPROVEN) {
        Sockets.closeQuietly(unproven.remove().socket());
      }
    }
    for (int left = unproven.size(); left > 0; left--) {
      Handshake handshake = unproven.remove();
      try {
        if (handshake.advance()) {
          proven.accept(handshake);
        } else {
          unproven.add(handshake);
        }
      } catch (IOException _) {
        Sockets.closeQuietly(handshake.socket());
      }
    }
  }

  @Override
  public void close() {
    Sockets.closeQuietly(server);
    unproven.forEach(handshake -> Sockets.closeQuietly(handshake.socket()));
    unproven.clear();
  }
}
