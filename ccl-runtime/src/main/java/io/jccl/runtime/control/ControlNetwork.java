package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.control.ControlMessage.Heartbeat;
import io.jccl.runtime.control.Loss.Cause;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A rank's control connections, each made by the first message for its peer. Two ranks that dial
 * each other at once have two, and each sends on the one that it had first. Guarded by the control
 * lock; only the control thread reads, dials and hangs up.
 */
final class ControlNetwork {
  private static final byte[] GREETING = new Heartbeat().encode(ControlPlane.JOB);
  private static final long REDIAL_NANOS = 20_000_000;

  private final ControlPlane.Terms terms;
  private final Events events;
  private final Selector selector;
  private final long longestShortageNanos;
  private final Map<Integer, Peer> peers = new HashMap<>();
  private final Set<Peer> unflushed = new LinkedHashSet<>();
  private final Set<Peer> undialled = new LinkedHashSet<>();
  private IntFunction<@Nullable InetSocketAddress> addresses;
  private @Nullable IOException shortage;
  private long shortageStart;
  private boolean isClosing;

  interface Events {
    void receive(int peer, byte[] message);

    void unreachable(int peer, Cause cause, String detail);

    /** This rank has long been unable to make a socket, which is no fault of its peers. */
    void starved(IOException cause);
  }

  private static final class Peer {
    final int rank;
    final List<ControlConnection> connections = new ArrayList<>(1);
    final List<byte[]> queued = new ArrayList<>();
    @Nullable Handshake dial;
    long nextDial = System.nanoTime();
    boolean willDial;
    boolean hasSpoken;

    Peer(int rank) {
      this.rank = rank;
    }
  }

  private record Connected(Peer peer, ControlConnection connection) {}

  ControlNetwork(ControlPlane.Terms terms, Events events) throws IOException {
    this.terms = terms;
    this.events = events;
    this.addresses = terms.firstAddresses()::get;
    this.longestShortageNanos = Math.min(terms.liveness().toNanos() / 2, 2_000_000_000);
    this.selector = Selector.open();
    if (terms.listener() != null) {
      terms.listener().register(selector);
    }
    Overlay.neighbours(terms.rank(), terms.size(), new BitSet()).stream()
        .forEach(neighbour -> peer(neighbour).willDial = neighbour < terms.rank());
  }

  void setAddresses(IntFunction<@Nullable InetSocketAddress> all) {
    addresses = all;
  }

  /** Queues a message for {@link #flush}. */
  void send(int rank, byte[] message) {
    Peer peer = peer(rank);
    if (peer.connections.isEmpty()) {
      peer.queued.add(message);
      if (peer.dial == null && !peer.willDial && undialled.add(peer)) {
        wake();
      }
    } else {
      peer.connections.getFirst().send(message);
      unflushed.add(peer);
    }
  }

  void flush() {
    for (Iterator<Peer> each = unflushed.iterator(); each.hasNext(); ) {
      List<ControlConnection> connections = each.next().connections;
      if (connections.isEmpty() || connections.getFirst().flush()) {
        each.remove();
      }
    }
  }

  /** Returns whether there is work that no socket will announce. */
  boolean isBusy() {
    return !unflushed.isEmpty() || !undialled.isEmpty();
  }

  void disconnect(int rank, byte[] last) {
    Peer peer = peers.remove(rank);
    if (peer != null) {
      for (ControlConnection connection : peer.connections) {
        connection.send(last);
        connection.flush();
      }
      hangUp(peer);
    }
  }

  /** Waits until there is something to read, or for {@link #wake}. Needs no lock. */
  void await(long millis) throws IOException {
    selector.select(millis);
  }

  void wake() {
    selector.wakeup();
  }

  /** Does all that can be done now. */
  void poll() {
    boolean accepts = false;
    for (SelectionKey key : selector.selectedKeys()) {
      switch (key.isValid() ? key.attachment() : null) {
        case Connected(Peer peer, ControlConnection connection) -> read(peer, connection);
        case Peer peer -> advanceDial(peer);
        case Listener _ -> accepts = true;
        case null, default -> {}
      }
    }
    selector.selectedKeys().clear();
    IOException trouble = accepts ? accept() : null;
    if (!undialled.isEmpty()) {
      for (Peer peer : List.copyOf(undialled)) {
        trouble = trouble == null ? dial(peer) : trouble;
      }
    }
    noteShortage(trouble);
  }

  /** Takes no more connections, and returns whether every peer has hung up. */
  boolean tryToClose() {
    if (!isClosing && terms.listener() != null) {
      terms.listener().close();
    }
    isClosing = true;
    return peers.values().stream().allMatch(peer -> peer.connections.isEmpty() && peer.dial == null)
        && undialled.isEmpty();
  }

  void hangUpAll() {
    peers.values().forEach(this::hangUp);
    peers.clear();
  }

  void close() {
    Sockets.closeQuietly(selector);
  }

  private Peer peer(int rank) {
    return peers.computeIfAbsent(rank, Peer::new);
  }

  private @Nullable IOException accept() {
    try {
      if (!isClosing) {
        requireNonNull(terms.listener()).poll(terms.secret(), terms.rank(), this::admit);
      }
      return null;
    } catch (IOException e) {
      return e;
    }
  }

  private void admit(Handshake proven) {
    try {
      establish(peer(proven.peer()), proven.socket());
    } catch (IOException _) {
      Sockets.closeQuietly(proven.socket());
    }
  }

  /** Returns what kept this rank from making a socket, if anything did. */
  private @Nullable IOException dial(Peer peer) {
    InetSocketAddress address = addresses.apply(peer.rank);
    if (address == null || (System.nanoTime() - peer.nextDial < 0 && shortage == null)) {
      return null;
    }
    SocketChannel socket;
    try {
      socket = Sockets.open(address);
    } catch (IOException e) {
      return e;
    }
    undialled.remove(peer);
    peer.dial = Handshake.dial(socket, terms.secret(), terms.rank());
    try {
      socket.connect(address);
      socket.register(selector, SelectionKey.OP_CONNECT | SelectionKey.OP_READ, peer);
      advanceDial(peer);
    } catch (IOException e) {
      failDial(peer, e);
    }
    return null;
  }

  private void advanceDial(Peer peer) {
    Handshake dial = requireNonNull(peer.dial);
    try {
      if (dial.advance()) {
        peer.dial = null;
        establish(peer, dial.socket());
      } else if (dial.socket().isConnected()) {
        dial.socket().register(selector, SelectionKey.OP_READ, peer);
      }
    } catch (IOException e) {
      Sockets.closeQuietly(dial.socket());
      failDial(peer, e);
    }
  }

  /** A crowded listener hangs up, and a route may come back. Only silence decides on those. */
  private void failDial(Peer peer, IOException cause) {
    if (peer.dial != null) {
      Sockets.closeQuietly(peer.dial.socket());
      peer.dial = null;
    }
    boolean refused =
        cause instanceof ConnectException
            || cause instanceof ProtocolException
            || cause instanceof Handshake.WrongSecretException;
    if (!peer.connections.isEmpty()) {
      return;
    }
    if (refused || peer.hasSpoken) {
      lose(peer, cause);
    } else if (!isClosing) {
      peer.nextDial = System.nanoTime() + REDIAL_NANOS;
      undialled.add(peer);
    }
  }

  private void establish(Peer peer, SocketChannel socket) throws IOException {
    var connection = new ControlConnection(socket);
    socket.register(selector, SelectionKey.OP_READ, new Connected(peer, connection));
    peer.connections.add(connection);
    peer.willDial = false;
    undialled.remove(peer);
    if (peer.connections.size() == 1) {
      connection.send(GREETING);
      peer.queued.forEach(connection::send);
      peer.queued.clear();
      unflushed.add(peer);
    }
  }

  private void read(Peer peer, ControlConnection connection) {
    try {
      for (byte[] message = connection.poll(); message != null; message = connection.poll()) {
        peer.hasSpoken = true;
        events.receive(peer.rank, message);
        if (peer.connections.isEmpty()) {
          return;
        }
      }
    } catch (IOException e) {
      connection.close();
      peer.connections.remove(connection);
      // Its last messages may be on the other connection. A peer that never spoke gave up its dial.
      if (peer.connections.isEmpty() && peer.dial == null && peer.hasSpoken) {
        lose(peer, e);
      }
    }
  }

  private void lose(Peer peer, IOException cause) {
    peers.remove(peer.rank);
    hangUp(peer);
    events.unreachable(
        peer.rank, peer.hasSpoken ? Cause.DIED : Cause.REFUSED, String.valueOf(cause.getMessage()));
  }

  private void hangUp(Peer peer) {
    peer.connections.forEach(ControlConnection::close);
    peer.connections.clear();
    undialled.remove(peer);
    if (peer.dial != null) {
      Sockets.closeQuietly(peer.dial.socket());
      peer.dial = null;
    }
  }

  private void noteShortage(@Nullable IOException trouble) {
    if (trouble != null && shortage == null) {
      shortageStart = System.nanoTime();
    }
    shortage = trouble;
    if (trouble != null && System.nanoTime() - shortageStart > longestShortageNanos) {
      events.starved(trouble);
    }
  }
}
