package io.jccl.runtime.recovery;

import io.jccl.runtime.recovery.Word.Ballot;
import io.jccl.runtime.recovery.Word.Watch;
import io.jccl.runtime.transport.socket.ControlConnection;
import io.jccl.runtime.transport.socket.Listener;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The port at which other ranks see that this one is alive, hand in their votes and ask for its
 * decisions. It is served until the communicator closes, whatever has failed. Safe for many
 * threads.
 */
public final class Doorway implements AutoCloseable {
  /** A survivor is at most one round behind; older ones tell a rank that it was left out. */
  private static final int DECISIONS_KEPT = 4;

  private static final long HEARTBEAT_NANOS = 100_000_000;
  private static final byte[] HEARTBEAT = new Word.Heartbeat().encode();

  private final Listener listener;
  private final String secret;
  private final int rank;
  private final List<Visitor> visitors = new ArrayList<>();
  private final Deque<Decision> decisions = new ArrayDeque<>();
  private long lastHeartbeat = System.nanoTime();
  private boolean closed;

  private static final class Visitor {
    final int rank;
    final ControlConnection line;
    long round = Long.MAX_VALUE;
    @Nullable Ballot ballot;

    Visitor(int rank, ControlConnection line) {
      this.rank = rank;
      this.line = line;
    }
  }

  public Doorway(Listener listener, String secret, int rank) {
    this.listener = listener;
    this.secret = secret;
    this.rank = rank;
  }

  /** Does what can be done now. */
  public synchronized void serve() {
    if (closed) {
      return;
    }
    try {
      listener.poll(
          secret,
          rank,
          proven ->
              visitors.add(new Visitor(proven.peer(), new ControlConnection(proven.socket()))));
    } catch (IOException _) {
      // Descriptors may have run out for a moment. Callers stay in the backlog.
    }
    visitors.removeIf(visitor -> !attend(visitor));
    if (System.nanoTime() - lastHeartbeat >= HEARTBEAT_NANOS) {
      lastHeartbeat = System.nanoTime();
      visitors.stream().filter(v -> v.line.flush()).forEach(v -> v.line.send(HEARTBEAT));
    }
  }

  /** Returns the ballots of those who are waiting in a round, by rank. */
  synchronized SortedMap<Integer, Ballot> ballots(long round) {
    SortedMap<Integer, Ballot> ballots = new TreeMap<>();
    for (Visitor visitor : visitors) {
      if (visitor.round == round && visitor.ballot != null) {
        ballots.put(visitor.rank, visitor.ballot);
      }
    }
    return ballots;
  }

  /** Tells those who wait of a proposal. */
  synchronized void propose(Decision decision) {
    byte[] proposal = new Word.Proposal(decision).encode();
    visitors.stream().filter(v -> v.round == decision.round()).forEach(v -> v.line.send(proposal));
  }

  /** Tells those who wait, and those who come later, of a decision that stands. */
  synchronized void publish(Decision decision) {
    decisions.add(decision);
    if (decisions.size() > DECISIONS_KEPT) {
      decisions.removeFirst();
    }
    visitors.forEach(this::answer);
  }

  @Override
  public synchronized void close() {
    closed = true;
    listener.close();
    visitors.forEach(visitor -> visitor.line.close());
    visitors.clear();
  }

  /** Returns whether the visitor is still there. */
  private boolean attend(Visitor visitor) {
    try {
      visitor.line.flush();
      for (byte[] bytes = visitor.line.poll(); bytes != null; bytes = visitor.line.poll()) {
        switch (Word.decode(bytes)) {
          case Watch(long round) -> visitor.round = round;
          case Ballot ballot -> {
            visitor.round = ballot.round();
            visitor.ballot = ballot;
          }
          default -> throw new IllegalArgumentException("Only a door says that.");
        }
        answer(visitor);
      }
      return true;
    } catch (IOException | IllegalArgumentException _) {
      visitor.line.close();
      return false;
    }
  }

  private void answer(Visitor visitor) {
    for (Decision decision : decisions) {
      if (decision.round() >= visitor.round) {
        visitor.line.send(new Word.Verdict(decision).encode());
        visitor.round = Long.MAX_VALUE;
      }
    }
  }
}
