package io.jccl.runtime.rendezvous;

import io.jccl.JcclException;
import io.jccl.runtime.transport.socket.ControlConnection;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * The control connections of a communicator, as one rank has them: from rank 0 to every other rank.
 * They carry the exchanges that set it up, and later its supervision.
 *
 * @param names by rank, such as "rank 3 (node-b, pid 7711)"
 * @param lines by the rank at the other end
 */
public record Star(int rank, List<String> names, Map<Integer, ControlConnection> lines)
    implements AutoCloseable {
  /** Rank 0 knows who is missing, so the others outwait it. */
  static final Duration GRACE = Duration.ofSeconds(2);

  private static final long LINGER_NANOS = 1_000_000_000;

  /** Returns the star of a communicator of one rank. */
  public static Star alone() {
    return new Star(0, List.of(Hello.of(0, 1, Duration.ZERO).toString()), Map.of());
  }

  public int size() {
    return names.size();
  }

  /** Returns the addresses through which this rank has reached others. */
  public Stream<InetAddress> localAddresses() {
    return lines.values().stream().map(ControlConnection::localAddress);
  }

  /** Gives every rank every rank's value. */
  public List<byte[]> allGather(byte[] own, Deadline deadline) {
    if (rank > 0) {
      ControlConnection toHub = lines.values().iterator().next();
      toHub.send(Reply.of(List.of(own)));
      return Reply.await(toHub, names.getFirst(), deadline.another(deadline.left().plus(GRACE)));
    }
    List<byte[]> values = new ArrayList<>(List.of(own));
    lines.forEach((peer, line) -> values.addAll(Reply.await(line, names.get(peer), deadline)));
    broadcast(values, deadline);
    return values;
  }

  /** Tells the other ranks why connecting has failed, and closes. */
  public void abort(JcclException failure) {
    abort(lines.values(), failure);
  }

  @Override
  public void close() {
    hangUp(lines.values());
  }

  void broadcast(List<byte[]> values, Deadline deadline) {
    byte[] reply = Reply.of(values);
    lines.values().forEach(line -> line.send(reply));
    while (lines.values().stream().filter(line -> !line.flush()).count() > 0 && deadline.pause()) {
      Thread.onSpinWait();
    }
  }

  static void abort(Iterable<ControlConnection> lines, JcclException failure) {
    byte[] reply = Reply.of(failure);
    lines.forEach(line -> line.send(reply));
    hangUp(lines);
  }

  /** Closing with unread input resets a connection, and may take its last words with it. */
  private static void hangUp(Iterable<ControlConnection> lines) {
    List<ControlConnection> open = new ArrayList<>();
    lines.forEach(open::add);
    long start = System.nanoTime();
    while (!open.isEmpty() && System.nanoTime() - start < LINGER_NANOS) {
      if (!open.removeIf(Star::hasEnded)) {
        LockSupport.parkNanos(200_000);
      }
    }
    lines.forEach(ControlConnection::close);
  }

  private static boolean hasEnded(ControlConnection line) {
    try {
      if (line.flush()) {
        line.socket().shutdownOutput();
      }
      line.poll();
      return false;
    } catch (IOException _) {
      return true;
    }
  }
}
