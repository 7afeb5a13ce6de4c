package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.jccl.runtime.control.ControlMessage.Deadlock;
import io.jccl.runtime.control.RankWaits.Need;
import io.jccl.runtime.control.RankWaits.Position;
import io.jccl.runtime.control.RankWaits.Wait;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Who waits for whom, among ranks none of whose threads can go on. */
final class WaitGraph {
  private static final int MOST_WAITS_NAMED = 4;

  private final SortedMap<Integer, RankWaits> stuck;
  private final Map<Long, Map<Integer, Position>> members = new HashMap<>();
  private final Map<Wait, BitSet> holders = new HashMap<>();

  private WaitGraph(SortedMap<Integer, RankWaits> waiting) {
    this.stuck = waiting;
    waiting.forEach(
        (rank, own) ->
            own.positions()
                .forEach(
                    at ->
                        members
                            .computeIfAbsent(at.communicator(), _ -> new HashMap<>())
                            .put(rank, at)));
    waiting.keySet().removeAll(ranksWithFramesToCome());
    // A rank that may go on can end others' waits, and so on.
    while (waiting.keySet().removeAll(waiting.keySet().stream().filter(this::mayGoOn).toList())) {
      holders.clear();
    }
  }

  /**
   * Finds ranks that wait for each other. A thread that has made no call yet might still end their
   * waits. So that has to be ruled out, unless one of them is closing or agreeing.
   */
  static Optional<Deadlock> findDeadlock(Map<Integer, RankWaits> waiting) {
    var ofAll = new WaitGraph(new TreeMap<>(waiting));
    BitSet ranks = ofAll.cyclesThrough(own -> own.waits().stream().anyMatch(Wait::isFinal));
    var atRest = new TreeMap<>(waiting);
    atRest.values().removeIf(own -> !own.isAtRest());
    ranks.or(new WaitGraph(atRest).cyclesThrough(_ -> true));
    boolean nothingCanFail =
        ranks.stream()
            .mapToObj(waiting::get)
            .flatMap(own -> own.waits().stream())
            .noneMatch(Wait::canFail);
    return ranks.isEmpty()
        ? Optional.empty()
        : Optional.of(new Deadlock(ranks, nothingCanFail, describe(ranks, waiting)));
  }

  private Set<Integer> ranksWithFramesToCome() {
    Set<Integer> receivers = new HashSet<>();
    for (Map<Integer, Position> positions : members.values()) {
      Map<List<Integer>, Long> unread = new HashMap<>();
      positions.forEach(
          (rank, position) -> {
            for (Frames frames : position.frames()) {
              unread.merge(List.of(rank, frames.peer()), frames.sent(), Long::sum);
              unread.merge(List.of(frames.peer(), rank), -frames.received(), Long::sum);
            }
          });
      unread.forEach(
          (pair, count) -> {
            if (count > 0) {
              receivers.add(pair.getLast());
            }
          });
    }
    return receivers;
  }

  private boolean mayGoOn(int rank) {
    return requireNonNull(stuck.get(rank)).waits().stream()
        .anyMatch(wait -> wait.need() != Need.LOCAL && holdersOf(wait).isEmpty());
  }

  /** Returns the stuck ranks for whose sake a wait cannot end; none if it may. */
  private BitSet holdersOf(Wait wait) {
    return holders.computeIfAbsent(
        wait,
        _ -> {
          var ranks = new BitSet();
          members
              .getOrDefault(wait.communicator(), Map.of())
              .forEach(
                  (rank, position) ->
                      ranks.set(rank, stuck.containsKey(rank) && holdsUp(wait, rank, position)));
          // The waiting rank is among them.
          return wait.need() == Need.ANY && ranks.cardinality() <= wait.target()
              ? new BitSet()
              : ranks;
        });
  }

  private static boolean holdsUp(Wait wait, int rank, Position position) {
    return switch (wait.need()) {
      case CALL -> position.calls() < wait.target();
      case ROUND -> position.rounds() < wait.target() && !position.isClosing();
      case PEER -> rank == wait.target();
      case ANY -> !position.isClosing();
      case LOCAL, NOTHING -> false;
    };
  }

  /** Returns the ranks that lie on a cycle with one of a kind. */
  private BitSet cyclesThrough(Predicate<RankWaits> kind) {
    Map<Integer, BitSet> awaits = new HashMap<>();
    Map<Integer, BitSet> awaitedBy = new HashMap<>();
    stuck.forEach(
        (rank, own) -> {
          BitSet others = awaits.computeIfAbsent(rank, _ -> new BitSet());
          own.waits().forEach(wait -> others.or(holdersOf(wait)));
          others.stream()
              .forEach(other -> awaitedBy.computeIfAbsent(other, _ -> new BitSet()).set(rank));
        });
    var found = new BitSet();
    stuck.forEach(
        (rank, own) -> {
          if (!found.get(rank) && kind.test(own)) {
            BitSet cycle = reach(rank, awaitedBy);
            cycle.and(cycle.get(rank) ? reach(rank, awaits) : new BitSet());
            found.or(cycle);
          }
        });
    return found;
  }

  private static BitSet reach(int start, Map<Integer, BitSet> edges) {
    var reached = new BitSet();
    var open = new BitSet();
    var done = new BitSet();
    for (int rank = start; rank >= 0; rank = open.nextSetBit(0)) {
      done.set(rank);
      reached.or(edges.getOrDefault(rank, new BitSet()));
      open.or(reached);
      open.andNot(done);
    }
    return reached;
  }

  private static String describe(BitSet ranks, Map<Integer, RankWaits> waiting) {
    SortedMap<Integer, String> activities = new TreeMap<>();
    ranks.stream()
        .forEach(
            rank ->
                activities.put(
                    rank,
                    requireNonNull(waiting.get(rank)).waits().stream()
                        .map(Wait::text)
                        .distinct()
                        .limit(MOST_WAITS_NAMED)
                        .collect(joining(", and "))));
    return RankList.byActivity(activities);
  }
}
