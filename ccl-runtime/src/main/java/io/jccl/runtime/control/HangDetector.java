package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Deadlock;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * Finds ranks that wait for each other, in any communicators. A rank that has waited for a while
 * has the job surveyed. The root looks for a cycle among ranks that gave the same answer twice, and
 * so have done nothing in between. It is a state machine, with no thread, socket or clock.
 */
final class HangDetector implements Survey.Subject {
  private static final long FIRST_SURVEY_NANOS = 500_000_000;
  private static final long BETWEEN_SURVEYS_NANOS = 2_000_000_000;
  private static final long CONFIRMATION_NANOS = 500_000_000;
  private static final long NEVER = Long.MAX_VALUE;
  private static final byte[] ACTIVE = {};

  private final int rank;
  private final Survey survey;
  private final Rank subject;
  private Map<Integer, byte[]> suspects = Map.of();
  private long now;
  private long stallStart = NEVER;
  private long nextRequest = NEVER;
  private long confirmation = NEVER;

  /** The rank that is watched. */
  interface Rank {
    /** Returns what it waits for, unless one of its threads may go on. */
    Optional<RankWaits> waits(long stalledNanos);

    void failWaits(Deadlock deadlock);
  }

  HangDetector(int rank, int size, BitSet lost, ControlMessage.Sender network, Rank subject) {
    this.rank = rank;
    this.subject = subject;
    this.survey = new Survey(rank, size, lost, network, this);
  }

  boolean isBusy() {
    return survey.isBusy() || confirmation != NEVER;
  }

  /** Takes the start of the rank's latest wait that has a deadline, if it has any. */
  void tick(long time, OptionalLong latestWait) {
    now = time;
    if (latestWait.orElse(NEVER) != stallStart) {
      stallStart = latestWait.orElse(NEVER);
      nextRequest = stallStart == NEVER ? NEVER : stallStart + FIRST_SURVEY_NANOS;
    }
    if (now >= nextRequest) {
      nextRequest = now + BETWEEN_SURVEYS_NANOS;
      survey.request(0);
    }
    if (now >= confirmation) {
      confirmation = NEVER;
      survey.request(0);
    }
    survey.advance(now);
  }

  void receive(int from, ControlMessage message) {
    if (message instanceof Deadlock deadlock) {
      announce(deadlock);
    } else {
      survey.receive(from, message, now);
    }
  }

  @Override
  public byte[] answer(long topic) {
    return subject
        .waits(stallStart == NEVER ? 0 : now - stallStart)
        .map(RankWaits::encode)
        .orElse(ACTIVE);
  }

  @Override
  public void conclude(SortedMap<Integer, byte[]> answers, BitSet silent) {
    if (confirmation != NEVER) {
      return;
    }
    Optional<Deadlock> confirmed =
        find(answers, other -> Arrays.equals(answers.get(other), suspects.get(other)));
    confirmed.ifPresent(this::announce);
    boolean isSuspect = confirmed.isEmpty() && find(answers, _ -> true).isPresent();
    suspects = isSuspect ? answers : Map.of();
    confirmation = isSuspect ? now + CONFIRMATION_NANOS : NEVER;
  }

  private static Optional<Deadlock> find(SortedMap<Integer, byte[]> answers, IntPredicate counts) {
    SortedMap<Integer, RankWaits> waiting = new TreeMap<>();
    answers.forEach(
        (other, answer) -> {
          if (answer.length > 0 && counts.test(other)) {
            waiting.put(other, RankWaits.decode(answer));
          }
        });
    return waiting.isEmpty() ? Optional.empty() : WaitGraph.findDeadlock(waiting);
  }

  private void announce(Deadlock deadlock) {
    survey.broadcast(deadlock);
    if (deadlock.ranks().get(rank)) {
      subject.failWaits(deadlock);
    }
  }
}
