package io.jccl.runtime.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Handshake;
import io.jccl.runtime.transport.socket.Handshake.WrongSecretException;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The side of a rendezvous that every rank but 0 has: it dials until rank 0 answers. */
public final class Approach {
  private static final Duration ONE_ATTEMPT = Duration.ofSeconds(5);

  private final int rank;
  private final int size;
  private final Deadline deadline;

  /**
   * Where to dial, and what to prove there.
   *
   * @param mayBeStale whether a stranger there only means that rank 0 has not started yet
   */
  public record Door(InetSocketAddress address, String secret, boolean mayBeStale) {
    @Override
    public String toString() {
      return address.toString();
    }
  }

  /** Looks the door up anew for each attempt. */
  public interface DoorFinder {
    Door find() throws IOException;
  }

  /** The outcome of a rendezvous, and the door that led to it. */
  public record Admission(Star star, Door door) {}

  public Approach(int rank, int size, Deadline deadline) {
    this.rank = rank;
    this.size = size;
    this.deadline = deadline;
  }

  /** Joins the others, and returns once all have joined. */
  public Admission join(Object place, DoorFinder finder) {
    return join(place, finder, _ -> false);
  }

  private Admission join(Object place, DoorFinder finder, Predicate<IOException> isFinal) {
    IOException last;
    do {
      boolean mayBeStale = true;
      try {
        Door door = finder.find();
        mayBeStale = door.mayBeStale;
        return new Admission(enter(door), door);
      } catch (IOException e) {
        boolean stranger = e instanceof WrongSecretException || e instanceof ProtocolException;
        if ((stranger && !mayBeStale) || isFinal.test(e)) {
          throw new JcclException(
              "Rank %s cannot join at %s: %s.".formatted(rank, place, e.getMessage()), e);
        }
        last = e;
      }
    } while (deadline.pause());
    throw new JcclTimeoutException(
        "Connecting failed: rank 0 did not answer rank %s at %s within JCCL_CONNECT_TIMEOUT (%s)."
            .formatted(rank, place, last.getMessage()));
  }

  /** Joins at a door that is known to have been opened, so that a refusal means it has closed. */
  public Star enterOpen(Door door) {
    return join(door, () -> door, ConnectException.class::isInstance).star();
  }

  /** Makes one attempt, which fails with an IOException if rank 0 is not there. */
  Star enter(Door door) throws IOException {
    Handshake handshake = Handshake.dial(door.address, door.secret, rank);
    try {
      Deadline attempt = deadline.another(ONE_ATTEMPT);
      attempt.shortenTo(deadline.left().plusMillis(100));
      while (!handshake.advance()) {
        if (!attempt.pause()) {
          throw new IOException("nothing answers at " + door);
        }
      }
      var line = new ControlConnection(handshake.socket());
      line.send(Hello.of(rank, size, deadline.left()).encode());
      List<byte[]> names =
          Reply.await(line, "rank 0", deadline.another(deadline.left().plus(Star.GRACE)));
      return new Star(
          rank, names.stream().map(name -> new String(name, UTF_8)).toList(), Map.of(0, line));
    } catch (IOException | RuntimeException e) {
      Sockets.closeQuietly(handshake.socket());
      throw e;
    }
  }
}
