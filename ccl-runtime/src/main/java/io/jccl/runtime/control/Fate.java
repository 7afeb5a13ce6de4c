package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.runtime.control.LaunchLog.Replay;
import io.jccl.runtime.control.Notice.Closing;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one rank knows of its communicator's end, and so what its calls throw. The first cause wins.
 * Guarded by the supervisor, but for the two tests that calls make.
 */
final class Fate {
  private final String communicator;
  private final List<String> names;
  private final BitSet departed = new BitSet();
  private volatile long lastAllowed = Long.MAX_VALUE;
  private @Nullable Failure failure;
  private @Nullable Closing closing;
  private @Nullable JcclException unreported;
  private boolean released;
  private boolean reported;

  Fate(String communicator, List<String> names) {
    this.communicator = communicator;
    this.names = names;
  }

  boolean allows(long call) {
    return call <= lastAllowed;
  }

  boolean hasFailed() {
    return lastAllowed < 0;
  }

  void fail(Failure cause) {
    failure = cause;
    lastAllowed = -1;
  }

  /** Returns the rank that has closed after the fewest calls, if any has. */
  @Nullable Closing closing() {
    return closing;
  }

  void noteClosing(Closing news) {
    closing = news;
    lastAllowed = news.call();
  }

  /** Returns why a replay can never end, if a rank has closed without running it. */
  Optional<Failure> obstacleTo(Replay replay, long endedBlocks) {
    if (closing == null || endedBlocks < closing.blocks()) {
      return Optional.empty();
    }
    String reason =
        "%s closed without this replay of call #%s, which so cannot complete."
            .formatted(names.get(closing.rank()), replay.call());
    return Optional.of(Failure.ofRank(closing.rank(), reason, null));
  }

  void noteDeparture(int rank) {
    departed.set(rank);
  }

  boolean hasDeparted(int rank) {
    return departed.get(rank);
  }

  /** Notes that all ranks have finished the last collective call that can succeed. */
  void release() {
    released = true;
  }

  boolean isReleased() {
    return released;
  }

  JcclException exceptionFor(Object kind, long call) {
    boolean closedFirst = failure == null || (released && call > requireNonNull(closing).call());
    return exception(kind + " #" + call, closedFirst ? earlyClose() : requireNonNull(failure));
  }

  JcclException exceptionFor(Object call) {
    return exception(call, requireNonNull(failure));
  }

  /** It does not count as the report of a failure, since the communicator goes on. */
  JcclException exceptionForDeparture(Object call, int peer) {
    boolean any = peer == Messages.ANY_SOURCE;
    String reason = any ? "all other ranks have closed." : names.get(peer) + " has closed.";
    List<Integer> ranks = any ? departed.stream().boxed().toList() : List.of(peer);
    return new Failure(Failure.Kind.RANK_FAILED, reason, ranks, null).toException(on(call));
  }

  void reportAtClose(JcclException exception) {
    unreported = exception;
  }

  void acknowledge() {
    reported |= failure != null;
  }

  boolean isReported() {
    return reported;
  }

  /** Throws what went wrong with the calls up to the given one, unless a call has. */
  void reportAnythingLeft(long entered) {
    if (unreported != null) {
      throw unreported;
    }
    if (!reported && failure != null && !released) {
      throw exception("close", failure);
    }
    if (!reported && closing != null && entered > closing.call()) {
      throw exception("close", earlyClose());
    }
  }

  private JcclException exception(Object call, Failure cause) {
    reported = true;
    return cause.toException(on(call));
  }

  private String on(Object call) {
    return call + " on communicator \"" + communicator + "\"";
  }

  private Failure earlyClose() {
    Closing left = requireNonNull(closing);
    String reason =
        "rank %s closed after call %s, so no later call can complete. It is %s."
            .formatted(left.rank(), left.call(), names.get(left.rank()));
    return Failure.ofRank(left.rank(), reason, null);
  }
}
