package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.control.RankList;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rank 0's side of a rendezvous. It lets the ranks in, tells each where its neighbours are or all
 * of any trouble, and hangs up. From then on it turns latecomers away, and passes those who ask to
 * join to the {@link Lobby}.
 */
public final class BootstrapRoot implements AutoCloseable {
  /** How long ranks are let in after trouble, so that latecomers hear of it too. */
  private static final Duration AFTER_TROUBLE = Duration.ofSeconds(5);

  /** How long a rank of this very process may be ahead of the rank 0 of its next job. */
  private static final long AHEAD_NANOS = 1_000_000_000;

  /** Those whose jobs have started, by their places. A new job may take a place over. */
  private static final Map<Object, BootstrapRoot> STARTED = new ConcurrentHashMap<>();

  private final Object place;
  private final Listener listener;
  private final String secret;
  private final Runnable onClose;
  private final List<ControlConnection> arrived = new ArrayList<>();
  private final List<ControlConnection> unheard = new ArrayList<>();
  private final SortedMap<Integer, Hello> hellos = new TreeMap<>();
  private final Map<Integer, ControlConnection> connections = new HashMap<>();
  private final Map<Integer, Long> lateSince = new HashMap<>();
  private int expected;
  private int heard = 1;
  private @Nullable String trouble;
  private boolean closed;

  BootstrapRoot(Object place, Listener listener, String secret, Runnable onClose) {
    this.place = place;
    this.listener = listener;
    this.secret = secret;
    this.onClose = onClose;
  }

  /** Frees a place that an earlier job of this process still holds. */
  static void vacate(Object place) {
    BootstrapRoot earlier = STARTED.get(place);
    if (earlier != null) {
      earlier.close();
    }
  }

  /**
   * Waits for all ranks.
   *
   * @param ownAddress chooses where to listen, given the addresses at which other hosts have
   *     arrived
   */
  Contact host(
      Settings settings, Deadline deadline, Function<Stream<InetAddress>, InetAddress> ownAddress) {
    try {
      admit(Hello.of(settings, deadline.left(), "", ""), deadline);
      List<SocketChannel> sockets = arrived.stream().map(ControlConnection::socket).toList();
      boolean allAreLocal = sockets.stream().allMatch(Sockets::isLocal);
      InetAddress address =
          ownAddress.apply(
              sockets.stream()
                  .filter(each -> allAreLocal || !Sockets.isLocal(each))
                  .map(each -> each.socket().getLocalAddress()));
      Listener own = Rendezvous.listen(address, settings);
      STARTED.put(place, this);
      return Contact.of(settings, own, secret, welcome(own.address()), this);
    } catch (RuntimeException e) {
      close();
      byte[] refusal =
          Welcome.refusal(
              e instanceof JcclException shared
                  ? shared
                  : new JcclException("Connecting failed: on rank 0, " + e.getMessage()));
      arrived.forEach(each -> each.send(refusal));
      ControlConnection.closeAll(arrived);
      throw e;
    }
  }

  /** Answers those who come once the job has started. It never waits. */
  public synchronized void answerLatecomers(IntPredicate isLost, @Nullable Lobby lobby) {
    try {
      if (!closed) {
        listener.poll(
            secret,
            0,
            proven -> {
              if (!PortLobby.isVisitor(proven)) {
                unheard.add(new ControlConnection(proven.socket()));
              } else if (lobby instanceof PortLobby ours) {
                ours.take(proven);
              } else {
                Sockets.closeQuietly(proven.socket());
              }
            });
        unheard.removeIf(each -> hear(each, hello -> answerLatecomer(each, hello, isLost)));
      }
    } catch (IOException _) {
      // Descriptors may have run out for a moment. Callers stay in the backlog.
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      STARTED.remove(place, this);
      onClose.run();
      listener.close();
      unheard.stream().filter(each -> !arrived.contains(each)).forEach(ControlConnection::close);
    }
  }

  private void admit(Hello own, Deadline deadline) {
    Handshake.prepare();
    hellos.put(0, own);
    expected = own.size();
    try {
      do {
        listener.poll(secret, 0, this::arrive);
        unheard.removeIf(each -> hear(each, hello -> register(hello, each, own, deadline)));
      } while (heard < expected && deadline.pause());
    } catch (IOException e) {
      throw new JcclException("Rank 0 cannot accept connections: " + e.getMessage(), e);
    }
    if (trouble != null) {
      throw new JcclException("Connecting failed: " + trouble);
    }
    if (heard < expected) {
      var missing = IntStream.range(0, expected).filter(rank -> !hellos.containsKey(rank));
      throw new JcclTimeoutException(
          "Connecting failed: %s of %s did not join within JCCL_CONNECT_TIMEOUT."
              .formatted(RankList.of(missing.boxed().toList(), rank -> "rank " + rank), expected));
    }
  }

  private void arrive(Handshake proven) {
    var connection = new ControlConnection(proven.socket());
    if (PortLobby.isVisitor(proven)) {
      connection.close(); // It will come again.
      return;
    }
    arrived.add(connection);
    unheard.add(connection);
  }

  /** Returns whether there is no more to wait for on a connection. */
  private static boolean hear(ControlConnection connection, Consumer<Hello> taker) {
    try {
      byte[] message = connection.poll();
      if (message != null) {
        taker.accept(Hello.decode(message));
      }
      return message != null;
    } catch (IOException | IllegalArgumentException _) {
      connection.close();
      return true;
    }
  }

  private void register(Hello hello, ControlConnection connection, Hello own, Deadline deadline) {
    heard++;
    expected = Math.max(expected, hello.size());
    deadline.shortenTo(hello.timeLeft());
    Hello twin = hellos.putIfAbsent(hello.rank(), hello);
    connections.putIfAbsent(hello.rank(), connection);
    String found = conflict(own, hello, twin);
    if (found == null) {
      connection.send(new Message().number(Welcome.ADMITTED).toBytes());
      connection.flush();
    } else if (trouble == null) {
      trouble = found;
      deadline.shortenTo(AFTER_TROUBLE);
    }
  }

  private static @Nullable String conflict(Hello own, Hello hello, @Nullable Hello twin) {
    if (!hello.version().equals(own.version())) {
      return "%s has JCCL version %s but %s has %s."
          .formatted(own, own.version(), hello, hello.version());
    } else if (hello.size() != own.size()) {
      return "%s has JCCL_SIZE=%s but %s has JCCL_SIZE=%s."
          .formatted(own, own.size(), hello, hello.size());
    } else if (twin != null) {
      return "rank %s is claimed twice, by %s and by %s."
          .formatted(twin.rank(), twin.process(), hello.process());
    }
    return hello.trouble().isEmpty() ? null : "on " + hello + ", " + hello.trouble();
  }

  /** Tells the others, and returns rank 0's own. A welcome fits any socket's buffer. */
  private Welcome welcome(InetSocketAddress own) {
    List<InetSocketAddress> all =
        hellos.values().stream()
            .map(hello -> hello.rank() == 0 ? own : addressOf(hello, own.getAddress()))
            .toList();
    Duration liveness = Collections.min(hellos.values().stream().map(Hello::liveness).toList());
    String nonce = Sockets.newSecret();
    connections.forEach(
        (rank, connection) -> {
          connection.send(Welcome.of(rank, all, nonce, liveness).encode());
          connection.flush();
          connection.close();
        });
    arrived.clear();
    connections.clear();
    return Welcome.of(0, all, nonce, liveness);
  }

  /** A rank that came through a tunnel only seems to be on this host. */
  private static InetSocketAddress addressOf(Hello hello, InetAddress root) {
    InetSocketAddress given = Sockets.parse(hello.address());
    try {
      return hello.followsRoot() && NetworkInterface.getByInetAddress(given.getAddress()) != null
          ? new InetSocketAddress(root, given.getPort())
          : given;
    } catch (SocketException _) {
      return given;
    }
  }

  /** A rank that is gone, or a process of this job, may be early for the next job at this place. */
  private void answerLatecomer(ControlConnection connection, Hello hello, IntPredicate isLost) {
    Hello first = hellos.get(hello.rank());
    boolean mayBeEarly =
        hello.process().equals(Hello.THIS_PROCESS)
            ? System.nanoTime() - lateSince.computeIfAbsent(hello.rank(), _ -> System.nanoTime())
                < AHEAD_NANOS
            : hellos.values().stream().anyMatch(other -> other.process().equals(hello.process()));
    if (hello.rank() == 0 || mayBeEarly || (first != null && isLost.test(hello.rank()))) {
      connection.send(new Message().number(Welcome.BUSY).toBytes());
    } else {
      String problem =
          first == null ? "it has only " + hellos.size() + " ranks" : first + " is running";
      connection.send(
          Welcome.refusal(
              new JcclException(
                  ("Connecting failed: the job at %s has started, and %s. To join it, call"
                          + " Communicator.join, or start all its ranks again together. For another job, give another JCCL_RENDEZVOUS.")
                      .formatted(place, problem))));
    }
    connection.flush();
    connection.close();
  }
}
