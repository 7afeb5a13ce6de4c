package io.jccl.runtime.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Listener;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rank 0's side of a rendezvous: it lets the ranks in, and tells them all of any trouble. */
public final class Reception {
  /** How long the door stays open after trouble, so that latecomers hear of it too. */
  private static final Duration AFTER_TROUBLE = Duration.ofSeconds(5);

  private final Hello own;
  private final Deadline deadline;
  private final List<ControlConnection> arrived = new ArrayList<>();
  private final List<ControlConnection> unheard = new ArrayList<>();
  private final SortedMap<Integer, Hello> hellos = new TreeMap<>();
  private final SortedMap<Integer, ControlConnection> lines = new TreeMap<>();
  private int expected;
  private int heard = 1;
  private @Nullable String trouble;

  private Reception(int size, Deadline deadline) {
    this.own = Hello.of(0, size, deadline.left());
    this.deadline = deadline;
    this.expected = size;
    hellos.put(0, own);
  }

  /**
   * Waits for all ranks.
   *
   * @param closeDoor runs before any rank can go on, perhaps to another rendezvous at this place
   */
  public static Star hold(
      Listener listener, String secret, int size, Deadline deadline, Runnable closeDoor) {
    var reception = new Reception(size, deadline);
    try {
      try (listener) {
        reception.admit(listener, secret);
      } catch (IOException e) {
        throw new JcclException("Rank 0 cannot accept connections: " + e.getMessage(), e);
      } finally {
        closeDoor.run();
      }
      return reception.welcome();
    } catch (JcclException e) {
      Star.abort(reception.arrived, e);
      throw e;
    }
  }

  private void admit(Listener listener, String secret) throws IOException {
    do {
      listener.poll(secret, 0, proven -> arrive(new ControlConnection(proven.socket())));
      unheard.removeIf(this::hear);
    } while (heard < expected && deadline.pause());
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

  private void arrive(ControlConnection line) {
    arrived.add(line);
    unheard.add(line);
  }

  /** Returns whether there is no more to wait for on a line. */
  private boolean hear(ControlConnection line) {
    try {
      byte[] message = line.poll();
      if (message != null) {
        register(Hello.decode(message), line);
      }
      return message != null;
    } catch (IOException _) {
      line.close();
      return true;
    }
  }

  private void register(Hello hello, ControlConnection line) {
    heard++;
    expected = Math.max(expected, hello.size());
    deadline.shortenTo(hello.timeout());
    Hello twin = hellos.putIfAbsent(hello.rank(), hello);
    lines.putIfAbsent(hello.rank(), line);
    if (!hello.version().equals(own.version())) {
      report("%s has JCCL version %s but %s has %s.", own, own.version(), hello, hello.version());
    } else if (hello.size() != own.size()) {
      report("%s has JCCL_SIZE=%s but %s has JCCL_SIZE=%s.", own, own.size(), hello, hello.size());
    } else if (twin != null) {
      report(
          "rank %s is claimed twice, by %s and by %s.",
          twin.rank(), twin.process(), hello.process());
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void report(String format, Object... values) {
    if (trouble == null) {
      trouble = format.formatted(values);
      deadline.shortenTo(AFTER_TROUBLE);
    }
  }

  private Star welcome() {
    List<String> names = hellos.values().stream().map(Hello::toString).toList();
    var star = new Star(0, names, lines);
    star.broadcast(
        names.stream().map(name -> name.getBytes(UTF_8)).toList(), deadline.another(Star.GRACE));
    return star;
  }
}
