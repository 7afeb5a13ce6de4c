package io.jccl.runtime.control;

import io.jccl.Straggler;
import io.jccl.runtime.control.ControlMessage.Verdict;
import io.jccl.runtime.observe.Lateness;
import io.jccl.runtime.transport.socket.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * Finds the rank that holds a running job up. Ranks leave a call at about the same time, so one
 * that enters late has spent less time in it. While the lowest rank makes calls, it asks all about
 * once a second for their time in each communicator's. It is a state machine, with no thread,
 * socket or clock of its own.
 */
final class StragglerDetector implements Survey.Subject {
  private static final long LEAST_INTERVAL_NANOS = 1_000_000_000;

  /** Answers all differ, so a large job is asked less often. */
  private static final long INTERVAL_NANOS_A_RANK = 4_000_000;

  private static final int WINDOWS = 8;

  // A warning is of a rank that has cost a tenth of the time, in so many of the windows.
  private static final int WINDOWS_TO_WARN = 5;
  private static final int PARTS_TO_WARN = 10;

  private final int rank;
  private final int size;
  private final BitSet lost;
  private final Rank own;
  private final Survey survey;
  private final Deque<Window> windows = new ArrayDeque<>();
  private final BitSet warnedOf = new BitSet();
  private Map<Long, Usage> answered = Map.of();
  private long now;
  private long checkedAt;
  private long answeredAt;
  private long windowNanos;
  private volatile boolean hasWarned;
  private volatile Optional<Straggler> verdict = Optional.empty();

  /** What a rank has done on a communicator of so many ranks. */
  record Usage(long communicator, int ranks, long calls, long nanos) {}

  interface Rank {
    /** Returns the totals of its open communicators. */
    List<Usage> usage();

    void warnOf(Straggler straggler);
  }

  private record Window(Lateness lateness, long nanos) {}

  /** Takes a set of ranks that the caller keeps up to date. */
  StragglerDetector(int rank, int size, BitSet lost, ControlMessage.Sender network, Rank own) {
    this.rank = rank;
    this.size = size;
    this.lost = lost;
    this.own = own;
    this.survey = new Survey(rank, size, lost, network, this);
  }

  /** Returns the verdict on the last few windows, by the job's numbers. Any thread may ask. */
  Optional<Straggler> verdict() {
    return verdict;
  }

  boolean hasWarned() {
    return hasWarned;
  }

  void tick(long time) {
    now = time;
    if (now - checkedAt >= LEAST_INTERVAL_NANOS + size * INTERVAL_NANOS_A_RANK) {
      checkedAt = now;
      boolean leads = size > 1 && lost.nextClearBit(0) == rank;
      if (leads && sinceLastAnswer(own.usage()).stream().anyMatch(usage -> usage.calls > 0)) {
        survey.request(0);
      }
    }
    survey.advance(now);
  }

  void receive(int from, ControlMessage message, long time) {
    now = time;
    if (message instanceof Verdict(Optional<Straggler> straggler)) {
      announce(straggler);
    } else {
      survey.receive(from, message, now);
    }
  }

  @Override
  public byte[] answer(long topic) {
    List<Usage> totals = own.usage();
    List<Usage> recent = sinceLastAnswer(totals);
    answered = new HashMap<>();
    totals.forEach(usage -> answered.put(usage.communicator, usage));
    windowNanos = now - answeredAt;
    answeredAt = now;
    return new Message()
        .list(
            recent,
            (out, each) -> out.number(each.communicator).number(each.ranks).number(each.nanos))
        .toBytes();
  }

  @Override
  public void conclude(SortedMap<Integer, byte[]> answers, BitSet silent) {
    windows.addLast(new Window(latenessIn(answers), windowNanos));
    if (windows.size() > WINDOWS) {
      windows.removeFirst();
    }
    var sum = new Lateness(size);
    windows.forEach(window -> sum.add(window.lateness));
    Optional<Straggler> found =
        sum.straggler(windows.stream().mapToLong(Window::nanos).sum())
            .filter(straggler -> !lost.get(straggler.rank()));
    if (!found.equals(verdict)) {
      announce(found);
    }
    if (found.isPresent() && !warnedOf.get(found.get().rank()) && keepsBeingLate(found.get())) {
      warnedOf.set(found.get().rank());
      hasWarned = true;
      own.warnOf(found.get());
    }
  }

  private void announce(Optional<Straggler> found) {
    verdict = found;
    survey.broadcast(new Verdict(found));
  }

  private boolean keepsBeingLate(Straggler suspect) {
    return windows.stream()
            .flatMap(window -> window.lateness.straggler(window.nanos).stream())
            .filter(each -> each.rank() == suspect.rank())
            .filter(each -> each.lateness().toNanos() * PARTS_TO_WARN >= each.period().toNanos())
            .count()
        >= WINDOWS_TO_WARN;
  }

  /** A communicator counts only if all its ranks have told of it. */
  private Lateness latenessIn(SortedMap<Integer, byte[]> answers) {
    record Told(int rank, int ranks, long nanos) {}
    Map<Long, List<Told>> byCommunicator = new HashMap<>();
    answers.forEach(
        (peer, answer) -> {
          var in = new Message.Reader(answer);
          for (int left = in.smallNumber(); left > 0; left--) {
            byCommunicator
                .computeIfAbsent(in.number(), _ -> new ArrayList<>())
                .add(new Told(peer, in.smallNumber(), in.number()));
          }
        });
    var lateness = new Lateness(size);
    for (List<Told> all : byCommunicator.values()) {
      if (all.size() == all.getFirst().ranks) {
        lateness.add(
            all.stream().mapToInt(Told::rank).toArray(),
            all.stream().mapToLong(told -> -told.nanos).toArray());
      }
    }
    return lateness;
  }

  private List<Usage> sinceLastAnswer(List<Usage> totals) {
    List<Usage> recent = new ArrayList<>();
    for (Usage total : totals) {
      Usage before = answered.getOrDefault(total.communicator, new Usage(0, 0, 0, 0));
      if (total.calls > before.calls || total.nanos > before.nanos) {
        recent.add(
            new Usage(
                total.communicator,
                total.ranks,
                total.calls - before.calls,
                total.nanos - before.nanos));
      }
    }
    return recent;
  }
}
