package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Heartbeat;
import io.jccl.runtime.control.Loss.Cause;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;

/**
 * Connections between simulated ranks, on a clock of their own. As with TCP, a connection keeps its
 * order, a cut holds its messages back, and a closed port refuses.
 */
final class SimulatedNetwork {
  static final long NEVER = Long.MAX_VALUE / 2;

  private final Random random;
  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private final Map<List<Integer>, Long> cutUntil = new HashMap<>();
  private final List<Port> ports = new ArrayList<>();
  private final int longestDelayNanos;
  private long now;
  private long serial;

  private record Event(long time, long serial, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return time == other.time
          ? Long.compare(serial, other.serial)
          : Long.compare(time, other.time);
    }
  }

  /** One end of a connection. */
  private static final class Socket {
    final Port port;
    Socket other;
    long lastArrival;
    boolean isAccepted;
    boolean isClosed;
    boolean hasHeard;

    Socket(Port port) {
      this.port = port;
    }
  }

  /** A rank's side of the network. */
  abstract class Port implements FailureDetector.Network {
    final int rank = ports.size();
    final Map<Integer, List<Socket>> sockets = new HashMap<>();
    private final Deque<Runnable> backlog = new ArrayDeque<>();
    private long pausedUntil;
    private boolean listens = true;
    private boolean isDead;

    Port() {
      ports.add(this);
    }

    abstract void receive(int from, ControlMessage message);

    abstract void unreachable(int peer, Cause cause);

    @Override
    public void send(int peer, ControlMessage message) {
      if (!sockets.containsKey(peer)) {
        var socket = new Socket(this);
        socket.other = new Socket(ports.get(peer));
        socket.other.other = socket;
        accept(socket);
      }
      transmit(sockets.get(peer).getFirst(), message);
    }

    @Override
    public void disconnect(int peer, ControlMessage last) {
      for (Socket socket : sockets.getOrDefault(peer, List.of())) {
        transmit(socket, last);
        close(socket);
      }
      sockets.remove(peer);
    }

    boolean isDead() {
      return isDead;
    }

    void stopListening() {
      listens = false;
    }

    void die() {
      isDead = true;
      listens = false;
      sockets.values().forEach(all -> all.forEach(this::close));
      sockets.clear();
    }

    void pause(long nanos) {
      pausedUntil = Math.max(pausedUntil, now + nanos);
      at(pausedUntil, () -> whenRunning(() -> {}));
    }

    /** Does something now or, in a pause, after it. */
    void whenRunning(Runnable action) {
      backlog.add(action);
      while (now >= pausedUntil && !backlog.isEmpty()) {
        Runnable next = backlog.remove();
        if (!isDead) {
          next.run();
        }
      }
    }

    private void accept(Socket socket) {
      socket.isAccepted = true;
      sockets.computeIfAbsent(socket.other.port.rank, _ -> new ArrayList<>()).add(socket);
      transmit(socket, new Heartbeat());
    }

    private void close(Socket socket) {
      socket.isClosed = true;
      transmit(socket, null);
    }

    /** Takes null for the end of the stream. */
    private void arrive(Socket socket, ControlMessage message) {
      if (!socket.isAccepted && !socket.isClosed && !listens) {
        close(socket);
      }
      whenRunning(() -> read(socket, message));
    }

    private void read(Socket socket, ControlMessage message) {
      int peer = socket.other.port.rank;
      if (socket.isClosed || (message == null && !socket.isAccepted)) {
        return;
      }
      if (!socket.isAccepted) {
        accept(socket);
      }
      if (message != null) {
        socket.hasHeard = true;
        receive(peer, message);
        return;
      }
      socket.isClosed = true;
      sockets.get(peer).remove(socket);
      if (sockets.get(peer).isEmpty()) {
        sockets.remove(peer);
        unreachable(peer, socket.hasHeard ? Cause.DIED : Cause.REFUSED);
      }
    }
  }

  SimulatedNetwork(Random random) {
    this.random = random;
    this.longestDelayNanos = 10_000 << random.nextInt(11);
  }

  long now() {
    return now;
  }

  void at(long time, Runnable action) {
    events.add(new Event(time, serial++, action));
  }

  void cut(int a, int b, long nanos) {
    cutUntil.merge(pair(a, b), now + nanos, Math::max);
  }

  boolean wasCut(int a, int b) {
    return cutUntil.containsKey(pair(a, b));
  }

  void step() {
    Event next = events.remove();
    now = next.time;
    next.action.run();
  }

  private void transmit(Socket from, ControlMessage message) {
    Socket to = from.other;
    long leaves =
        cutUntil.isEmpty()
            ? now
            : Math.max(now, cutUntil.getOrDefault(pair(from.port.rank, to.port.rank), now));
    to.lastArrival = Math.max(to.lastArrival, leaves + random.nextInt(longestDelayNanos));
    if (to.lastArrival < NEVER) {
      at(to.lastArrival, () -> to.port.arrive(to, message));
    }
  }

  private static List<Integer> pair(int a, int b) {
    return List.of(Math.min(a, b), Math.max(a, b));
  }
}
