package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.Messages;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.control.ControlMessage.Ballot;
import io.jccl.runtime.control.ControlMessage.Data;
import io.jccl.runtime.control.ControlMessage.Deadlock;
import io.jccl.runtime.control.ControlMessage.Gone;
import io.jccl.runtime.control.ControlMessage.Reached;
import io.jccl.runtime.control.ControlMessage.Report;
import io.jccl.runtime.control.ControlMessage.State;
import io.jccl.runtime.control.LaunchLog.Replay;
import io.jccl.runtime.control.RankWaits.Need;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.transport.socket.Message;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One communicator's part in the control protocol: it spreads failures and closes, watches the
 * clocks, and answers surveys. Guarded by the control lock.
 */
final class CommunicatorProtocol implements Clocks.Alarms, Survey.Subject, ControlMessage.Sender {
  /** How long a suspicion waits for a better explanation. */
  private static final long SUSPICION_NANOS = 1_000_000_000;

  /** Beyond so many ranks, a queue from each to each would cost more than the barrier. */
  private static final int MOST_CLOSING_TOGETHER = 16;

  final long id;
  final RankMap ranks;
  final Journal journal;
  final CommunicatorState state;
  final Clocks clocks;
  final Agreement agreement;
  final List<CommunicatorProtocol> helpers = new ArrayList<>();

  private final ControlPlane control;
  private final Timeline timeline;
  private final long closeTimeoutNanos;
  private final boolean mayCloseTogether;
  private final CloseBarrier barrier;
  private final Survey survey;
  private final List<Suspicion> suspicions = new ArrayList<>();
  private final BitSet announced = new BitSet();
  private Supervisor.@Nullable Listener listener;
  private long closingPoint;
  private boolean hasSeenMismatch;
  private boolean isClosed;
  private @Nullable Throwable crash;
  private String crashedThread = "";

  private record Suspicion(Failure symptom, BooleanSupplier isExplained, long since) {}

  CommunicatorProtocol(
      ControlPlane control, Supervisor.Terms terms, Journal journal, Timeline timeline) {
    this.control = control;
    this.id = terms.id();
    this.ranks = terms.ranks();
    this.journal = journal;
    this.timeline = timeline;
    this.closeTimeoutNanos = terms.closeTimeout().nanos();
    this.mayCloseTogether = terms.isOnOneNode() && ranks.size() <= MOST_CLOSING_TOGETHER;
    this.state = new CommunicatorState(terms.name(), ranks);
    this.clocks = new Clocks(journal, this);
    this.agreement = new Agreement(control, ranks, state, this);
    this.barrier = new CloseBarrier(ranks.rank(), ranks.size(), journal, this);
    this.survey = new Survey(ranks.rank(), ranks.size(), state.gone(), this, this);
  }

  void setListener(Supervisor.Listener own) {
    listener = own;
  }

  Supervisor.Listener listener() {
    return requireNonNull(listener);
  }

  @Override
  public void send(int peer, ControlMessage message) {
    control.send(ranks.jobRank(peer), id, message);
  }

  void fail(Failure cause) {
    if (!state.hasFailed() && !isClosed) {
      state.fail(cause);
      state.spread(this);
      // Others are told first, since this process may exit as soon as its call throws.
      control.flush();
      suspicions.clear();
      helpers.forEach(helper -> helper.fail(cause));
      listener().failed();
      control.hurry(0);
    }
  }

  void abort(String reason) {
    fail(Failure.ofRank(ranks.rank(), self() + " aborted: " + reason, null));
    state.acknowledge();
  }

  void giveUp(String why, @Nullable Throwable cause) {
    fail(Failure.ofRank(ranks.rank(), self() + " gave up: " + why, cause));
  }

  /**
   * Fails the communicator soon, unless the symptom is explained or another failure comes first.
   */
  void suspect(Failure symptom, BooleanSupplier isExplained) {
    if (!state.hasFailed() && !isExplained.getAsBoolean()) {
      suspicions.add(new Suspicion(symptom, isExplained, control.now()));
      control.hurry(ControlPlane.BUSY_TICK_MILLIS);
    }
  }

  void noteCrash(Thread victim, Throwable cause) {
    if (crash == null) {
      crashedThread = victim.getName();
      crash = cause;
    }
  }

  void noteLoss(Loss loss) {
    int peer = ranks.find(loss.rank());
    if (peer == RankMap.ABSENT) {
      return;
    }
    boolean hadClosed = state.isReleased() && state.departed().get(peer);
    if (peer != ranks.rank()) {
      state.noteGone(peer, loss.cause().mayBeOrderly());
    }
    if (!hadClosed && !state.hasFailed()) {
      var failure = Failure.ofRank(peer, loss.describe(ranks::nameOfJobRank), null);
      if (peer != ranks.rank() && (loss.cause().mayBeOrderly() || state.isReleased())) {
        suspect(failure, () -> state.isReleased() && state.departed().get(peer));
      } else {
        fail(failure);
      }
    }
    advance();
  }

  void receive(int from, ControlMessage message) {
    switch (message) {
      case Data(int channel, byte[] bytes) -> {
        listener().receive(from, channel, bytes);
        return;
      }
      case State theirs -> {
        if (theirs.failure() != null) {
          fail(theirs.failure());
        }
        state.merge(from, theirs);
      }
      case Reached reached -> {
        state.noteClosing(reached.closing());
        barrier.receive(reached);
      }
      case Gone _ -> {
        state.noteGone(from, true);
        // A rank that said so has passed the barrier or spread a failure, however late that comes.
        suspect(
            Failure.ofRank(from, ranks.nameOf(from) + " has closed.", null),
            () -> state.isReleased() || state.departed().get(from));
      }
      case Ballot ballot -> agreement.receive(from, ballot);
      case Report report -> announce(report);
      default -> {
        survey.receive(from, message, control.now());
        control.hurry(ControlPlane.BUSY_TICK_MILLIS);
      }
    }
    advance();
    // Many ranks close at once, so the news is batched until the next tick.
    if (state.closing() != null) {
      control.hurry(ControlPlane.CLOSING_TICK_MILLIS);
    }
  }

  /**
   * Takes a step toward closing at once with all ranks of a small communicator, and returns whether
   * another step may help.
   */
  boolean tryToCloseTogether() {
    reportCrash();
    if (!mayCloseTogether || state.hasFailed() || state.isReleased()) {
      return false;
    }
    long calls = Signature.mix(journal.fingerprint(), journal.entered());
    closingPoint = journal.launches().equals(LaunchLog.EMPTY) ? calls | 1 : 0;
    if (closingPoint != 0 && listener().closesWithAll(closingPoint)) {
      state.release();
    }
    return closingPoint != 0 && !state.isReleased() && state.closing() == null;
  }

  /** Returns whether nobody needs to hear that this rank closes. */
  boolean hasClosedTogether() {
    return state.isReleased() && state.closing() == null;
  }

  /** Tells the others that this rank will make no more calls. */
  void beginClose() {
    state.noteClosing(
        new Closing(ranks.rank(), journal.entered(), journal.launches().endedBlocks()));
    state.noteDeparture(ranks.rank());
    state.spread(this);
    advance();
  }

  void endClose() {
    state.spread(this);
    shipTimeline();
    isClosed = true;
  }

  /** Returns in how many milliseconds it wants the next tick. */
  long tick(long now) {
    reportCrash();
    shipTimeline();
    boolean isBehind = advance();
    state.spread(this);
    if (state.hasFailed()) {
      return timeline.isOn() ? ControlPlane.BUSY_TICK_MILLIS : ControlPlane.IDLE_TICK_MILLIS;
    }
    if (!suspicions.isEmpty()) {
      suspicions.removeIf(suspicion -> suspicion.isExplained.getAsBoolean());
    }
    if (!suspicions.isEmpty() && now - suspicions.getFirst().since >= SUSPICION_NANOS) {
      fail(suspicions.getFirst().symptom);
    }
    watchClocks(now);
    survey.advance(now);
    if (isBehind) {
      return ControlPlane.CLOSING_TICK_MILLIS;
    }
    boolean isBusy = survey.isBusy() || !suspicions.isEmpty() || timeline.isOn();
    return isBusy ? ControlPlane.BUSY_TICK_MILLIS : ControlPlane.IDLE_TICK_MILLIS;
  }

  /** Returns when the latest wait with a deadline began; negative if there is none. */
  long latestWait() {
    return Math.max(agreement.start(), state.hasFailed() ? -1 : clocks.latestStart());
  }

  /** Returns what this rank waits for here. */
  List<RankWaits.Wait> waits() {
    List<RankWaits.Wait> waits = new ArrayList<>();
    String on = " on \"" + state.name() + "\"";
    if (agreement.call() != null) {
      waits.add(
          new RankWaits.Wait(
              id, Need.ROUND, agreement.rounds(), true, false, "in " + agreement.call() + on));
    }
    if (state.hasFailed()) {
      return waits;
    }
    if (isClosing()) {
      long last = requireNonNull(state.closing()).call();
      waits.add(new RankWaits.Wait(id, Need.CALL, last, true, true, "in close" + on));
    }
    journal
        .running()
        .filter(call -> state.allows(call.sequence()))
        .ifPresent(
            call -> {
              boolean isFinal = call.signature().kind() == CallKind.WINDOW_CLOSE;
              waits.add(
                  new RankWaits.Wait(id, Need.CALL, call.sequence(), isFinal, true, call + on));
            });
    clocks.watched().forEach(watched -> waits.add(waitOf(watched, on)));
    return waits;
  }

  RankWaits.Position position() {
    BitSet departed = state.departed();
    List<Frames> frames =
        listener().frames().stream()
            .filter(
                each ->
                    !departed.get(each.peer()) && !departed.get(ranks.rank()) && !state.hasFailed())
            .map(each -> new Frames(ranks.jobRank(each.peer()), each.sent(), each.received()))
            .toList();
    return new RankWaits.Position(
        id, journal.entered(), agreement.rounds(), departed.get(ranks.rank()), frames);
  }

  void failWaits(Deadlock deadlock) {
    String reason =
        "the job's ranks wait for each other, and so for ever: " + deadlock.cycle() + ".";
    if (waits().stream().anyMatch(RankWaits.Wait::canFail)) {
      fail(Failure.timeout(reason));
    }
    if (deadlock.endsAgreements()) {
      agreement.noteDeadlock(reason);
    }
  }

  @Override
  public byte[] answer(long call) {
    String activity = clocks.activity();
    if (activity.isEmpty()) {
      String other = agreement.call() != null ? "in " + agreement.call() : "in no call";
      activity = state.departed().get(ranks.rank()) ? "closing" : other;
    }
    return journal.status(call, activity).writeTo(new Message()).toBytes();
  }

  @Override
  public void conclude(SortedMap<Integer, byte[]> answers, BitSet silent) {
    var report = new HangReport(ranks, answers, silent, state.departed());
    report.mismatch().ifPresentOrElse(this::fail, () -> announce(report.report()));
  }

  @Override
  public void inquire(long call) {
    survey.request(call);
    survey.advance(control.now());
    control.hurry(ControlPlane.BUSY_TICK_MILLIS);
  }

  @Override
  public void warn(String warning) {
    System.getLogger("io.jccl")
        .log(Level.WARNING, "On \"%s\", %s %s".formatted(state.name(), self(), warning));
  }

  @Override
  public void timeOut(String reason) {
    fail(Failure.timeout(self() + " " + reason));
  }

  /** Does all that can be done, and returns whether a close waits for a call of this rank's. */
  private boolean advance() {
    Closing closing = state.closing();
    CloseBarrier.Outcome outcome = null;
    if (closing != null && !state.isReleased() && !state.hasFailed()) {
      // Ranks that have seen all close together are gone, and take no part in the barrier.
      boolean allHaveClosed = closingPoint != 0 && listener().closesWithAll(closingPoint);
      outcome = allHaveClosed ? CloseBarrier.Outcome.PASSED : barrier.advance(closing);
      if (outcome == CloseBarrier.Outcome.PASSED) {
        state.release();
      } else if (outcome == CloseBarrier.Outcome.MISMATCH && !hasSeenMismatch) {
        hasSeenMismatch = true;
        String reason =
            "the ranks made different calls, in #%s or before.".formatted(closing.call());
        suspect(Failure.mismatch(reason), () -> false);
        inquire(closing.call());
      }
    }
    agreement.advance();
    BitSet departed = state.departed();
    for (int peer = departed.nextSetBit(0); peer >= 0; peer = departed.nextSetBit(peer + 1)) {
      if (!announced.get(peer) && peer != ranks.rank() && !state.hasFailed()) {
        announced.set(peer);
        listener().departed(peer);
      }
    }
    return outcome == CloseBarrier.Outcome.BEHIND;
  }

  private void watchClocks(long now) {
    long running = journal.finished() + 1;
    if (isClosing()) {
      clocks.tickCall(now, journal.entered(), true, closeTimeoutNanos);
    } else if (running <= journal.entered() && state.allows(running)) {
      clocks.tickCall(now, running, false, journal.timeoutNanos(running));
    } else {
      clocks.stopCall();
    }
    clocks.tickOthers(now);
    long endedBlocks = journal.launches().endedBlocks();
    Replay replay = journal.launches().slowReplay().orElse(null);
    clocks.tickReplay(now, replay, endedBlocks);
    if (replay != null) {
      state.obstacleTo(replay, endedBlocks).ifPresent(this::fail);
    }
  }

  private RankWaits.Wait waitOf(Clocks.Watched watched, String on) {
    int peer = watched.subject.peer();
    Need need = peer >= 0 ? Need.PEER : peer == Messages.ANY_SOURCE ? Need.ANY : Need.NOTHING;
    long target =
        peer >= 0 ? ranks.jobRank(peer) : ranks.size() - 1 - state.departed().cardinality();
    return new RankWaits.Wait(
        id, need, target, watched.subject.isFinal(), watched.timeout.warns(), watched + on);
  }

  private void announce(Report report) {
    survey.broadcast(report);
    clocks.receive(report);
  }

  private boolean isClosing() {
    return state.departed().get(ranks.rank()) && !state.isReleased();
  }

  private void reportCrash() {
    if (crash != null && !state.hasFailed()) {
      giveUp("its thread %s stopped with %s".formatted(crashedThread, crash), crash);
    }
  }

  private void shipTimeline() {
    if (timeline.isOn()) {
      timeline.drain(state.name(), control::shipTrace);
    }
  }

  private String self() {
    return ranks.nameOf(ranks.rank());
  }
}
