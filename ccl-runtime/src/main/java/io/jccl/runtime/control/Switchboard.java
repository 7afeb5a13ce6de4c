package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.runtime.rendezvous.Star;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Notices over a {@link Star}, and the heartbeats that tell a silent peer from a dead one. */
final class Switchboard implements AutoCloseable {
  private static final byte[] HEARTBEAT = new Notice.Heartbeat().encode();

  private final Star star;
  private final Selector selector;
  private final long livenessNanos;
  private final Map<Integer, Long> lastHeard = new HashMap<>();
  private long lastHeartbeat = System.nanoTime();

  Switchboard(Star star, Duration liveness) {
    this.star = star;
    this.livenessNanos = liveness.toNanos();
    try {
      this.selector = Selector.open();
      for (Map.Entry<Integer, ControlConnection> line : star.lines().entrySet()) {
        line.getValue().socket().register(selector, SelectionKey.OP_READ, line);
        lastHeard.put(line.getKey(), lastHeartbeat);
      }
    } catch (IOException e) {
      star.close();
      throw new JcclException("The other ranks cannot be watched: " + e.getMessage(), e);
    }
  }

  /** Sends to all whom this rank is connected to. */
  void send(Notice notice) {
    byte[] message = notice.encode();
    star.lines().values().forEach(line -> line.send(message));
  }

  void send(int peer, Notice notice) {
    ControlConnection line = star.lines().get(peer);
    if (line != null) {
      line.send(notice.encode());
    }
  }

  /** Hangs up on a peer that has left in good order. */
  void drop(int peer) {
    lastHeard.remove(peer);
    Objects.requireNonNull(star.lines().get(peer)).close();
  }

  /** Waits until there is something to read, or for {@link #wake}. Needs no lock. */
  void await(long millis) throws IOException {
    selector.select(millis);
  }

  void wake() {
    selector.wakeup();
  }

  /** Delivers what has come, and reports peers that are gone. */
  void poll(long now, BiConsumer<Integer, Notice> receiver, BiConsumer<Integer, Failure> loss)
      throws IOException {
    // After a pause of this process, what came meanwhile must count before anyone is blamed.
    selector.selectNow();
    for (SelectionKey key : selector.selectedKeys()) {
      var entry = (Map.Entry<?, ?>) key.attachment();
      int peer = (Integer) entry.getKey();
      lastHeard.put(peer, now);
      read(peer, (ControlConnection) entry.getValue(), receiver, loss);
    }
    selector.selectedKeys().clear();
    star.lines().values().forEach(ControlConnection::flush);
    if (now - lastHeartbeat >= Math.min(livenessNanos / 4, 1_000_000_000)) {
      lastHeartbeat = now;
      star.lines().values().forEach(line -> line.send(HEARTBEAT));
      lastHeard.entrySet().stream()
          .filter(heard -> now - heard.getValue() > livenessNanos)
          .map(Map.Entry::getKey)
          .toList()
          .forEach(peer -> loss.accept(peer, silence(peer)));
    }
  }

  @Override
  public void close() {
    Sockets.closeQuietly(selector);
    star.close();
  }

  private void read(
      int peer,
      ControlConnection line,
      BiConsumer<Integer, Notice> receiver,
      BiConsumer<Integer, Failure> loss) {
    try {
      for (byte[] message = line.poll(); message != null; message = line.poll()) {
        receiver.accept(peer, Notice.decode(message));
      }
    } catch (IOException e) {
      String reason =
          "%s died, or exited without closing its communicator (%s)."
              .formatted(star.names().get(peer), e.getMessage());
      loss.accept(peer, Failure.ofRank(peer, reason, null));
    }
  }

  Failure silence(int peer) {
    return Failure.ofRank(
        peer,
        "%s has heard nothing from %s for %s s (JCCL_LIVENESS_TIMEOUT)."
            .formatted(
                star.names().get(star.rank()),
                star.names().get(peer),
                Stall.seconds(livenessNanos)),
        null);
  }
}
