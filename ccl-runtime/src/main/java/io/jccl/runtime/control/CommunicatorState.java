package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.runtime.control.ControlMessage.State;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one rank knows of its communicator's end, and so what its calls throw. The first cause wins.
 * Whatever is new goes to the rank's {@link Overlay} neighbours. Guarded by the control lock, but
 * for the two tests that calls make.
 */
final class CommunicatorState {
  private final RankMap ranks;
  private final BitSet departed = new BitSet();

  /** The ranks that no message reaches any more. */
  private final BitSet gone = new BitSet();

  /** Those of them that may have closed in good order. */
  private final BitSet vanished = new BitSet();

  /** The ranks that have told this one of the failure, and so their other neighbours too. */
  private final BitSet toldOfFailure = new BitSet();

  private final BitSet informed = new BitSet();
  private volatile String name;
  private volatile long lastAllowed = Long.MAX_VALUE;
  private @Nullable Failure failure;
  private @Nullable Closing closing;
  private boolean hasNews;
  private boolean isAgreeing;
  private boolean released;
  private boolean reported;

  CommunicatorState(String name, RankMap ranks) {
    this.name = name;
    this.ranks = ranks;
  }

  String name() {
    return name;
  }

  void rename(String newName) {
    name = newName;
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
    departed.or(vanished);
    noteChange();
  }

  /** Returns the rank that has closed after the fewest calls, if any has. */
  @Nullable Closing closing() {
    return closing;
  }

  @SuppressWarnings("ReferenceEquality")
  void noteClosing(Closing news) {
    Closing earliest = closing == null ? news : closing.orEarlier(news);
    if (earliest != closing && !hasFailed()) {
      closing = earliest;
      lastAllowed = earliest.call();
      noteChange();
    }
  }

  /** Returns the ranks that have closed, in a set that the caller does not change. */
  BitSet departed() {
    return departed;
  }

  BitSet gone() {
    return gone;
  }

  void noteDeparture(int rank) {
    if (!departed.get(rank)) {
      departed.set(rank);
      noteChange();
    }
    if (released && rank != ranks.rank()) {
      gone.set(rank);
    }
  }

  /** Takes note of a rank that is out of reach. If all had finished, it may just have closed. */
  void noteGone(int rank, boolean mayBeOrderly) {
    gone.set(rank);
    hasNews = true;
    if (mayBeOrderly) {
      vanished.set(rank);
      if (released || hasFailed()) {
        noteDeparture(rank);
      }
    }
  }

  /** Notes that all ranks have finished the last collective call that can succeed. */
  void release() {
    released = true;
    vanished.or(departed);
    for (int rank = vanished.nextSetBit(0); rank >= 0; rank = vanished.nextSetBit(rank + 1)) {
      noteDeparture(rank);
    }
  }

  boolean isReleased() {
    return released;
  }

  /** Takes in a peer's news, but for the failure, which is the supervisor's to act on. */
  void merge(int from, State theirs) {
    if (theirs.failure() != null) {
      toldOfFailure.set(from);
    }
    if (theirs.closing() != null) {
      noteClosing(theirs.closing());
    }
    BitSet news = theirs.departed();
    for (int rank = news.nextSetBit(0); rank >= 0; rank = news.nextSetBit(rank + 1)) {
      noteDeparture(rank);
    }
    boolean knowsClosing =
        closing == null || (theirs.closing() != null && closing.isAtSamePointAs(theirs.closing()));
    if (knowsClosing && departed.equals(news) && hasFailed() == (theirs.failure() != null)) {
      informed.set(from);
    }
  }

  /** Sends this state to the neighbours that may not have it. */
  void spread(ControlMessage.Sender network) {
    if (hasNews && (failure != null || closing != null)) {
      hasNews = false;
      BitSet peers = Overlay.neighbours(ranks.rank(), ranks.size(), replaced());
      peers.andNot(gone);
      peers.andNot(informed);
      informed.or(peers);
      var state = new State(failure, closing, departed);
      for (int peer = peers.nextSetBit(0); peer >= 0; peer = peers.nextSetBit(peer + 1)) {
        network.send(peer, state);
      }
    }
  }

  /** Notes whether this rank waits for a consensus, which needs to hear of every close. */
  void setAgreeing(boolean waits) {
    isAgreeing = waits;
    hasNews |= waits;
  }

  /**
   * Returns the neighbours that others must stand in for. After a failure all ranks close in turn,
   * and a rank that replaced each would end up connected to them all.
   */
  private BitSet replaced() {
    var replaced = (BitSet) gone.clone();
    if (!isAgreeing) {
      replaced.andNot(toldOfFailure);
    }
    return replaced;
  }

  /** Returns why a replay can never end, if a rank has closed without running it. */
  Optional<Failure> obstacleTo(LaunchLog.Replay replay, long endedBlocks) {
    if (closing == null || endedBlocks < closing.blocks()) {
      return Optional.empty();
    }
    String reason =
        "%s closed without this replay of call #%s, which so cannot complete."
            .formatted(ranks.nameOf(closing.rank()), replay.call());
    return Optional.of(Failure.ofRank(closing.rank(), reason, null));
  }

  Optional<Failure> cause() {
    return Optional.ofNullable(failure);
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
    String reason = any ? "all other ranks have closed." : ranks.nameOf(peer) + " has closed.";
    List<Integer> blamed = any ? departed.stream().boxed().toList() : List.of(peer);
    return new Failure(Failure.Kind.RANK_FAILED, reason, blamed, null).toException(on(call));
  }

  void acknowledge() {
    reported |= failure != null;
  }

  boolean isReported() {
    return reported;
  }

  /** Throws what went wrong with the calls up to the given one. */
  void reportAnythingLeft(long entered) {
    if (failure != null && !released) {
      throw exception("close", failure);
    }
    if (closing != null && entered > closing.call()) {
      throw exception("close", earlyClose());
    }
  }

  private void noteChange() {
    hasNews = true;
    informed.clear();
  }

  private JcclException exception(Object call, Failure cause) {
    reported = true;
    return cause.toException(on(call));
  }

  private String on(Object call) {
    return call + " on communicator \"" + name + "\"";
  }

  private Failure earlyClose() {
    Closing left = requireNonNull(closing);
    String reason =
        "rank %s closed after call %s, so no later call can complete. It is %s."
            .formatted(left.rank(), left.call(), ranks.nameOf(left.rank()));
    return Failure.ofRank(left.rank(), reason, null);
  }
}
