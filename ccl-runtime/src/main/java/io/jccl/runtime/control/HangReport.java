package io.jccl.runtime.control;

import static java.util.stream.Collectors.joining;

import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.control.LaunchLog.Launch;
import io.jccl.runtime.control.Notice.Report;
import io.jccl.runtime.control.Status.Entry;
import io.jccl.runtime.rendezvous.RankList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The ranks' journals around one call, side by side, and what follows from them. */
final class HangReport {
  private static final int MOST_GROUPS = 16;

  private final IntPredicate gone;
  private final long call;
  private final List<String> names;
  private final SortedMap<Integer, Status> answers = new TreeMap<>();

  private record Claim(int rank, Entry entry, Status status) {}

  private record Conflict(Claim first, Claim second) {
    boolean isInThisCall() {
      return !first.entry.signature().equals(second.entry.signature());
    }
  }

  /** Takes a test for ranks that have closed, and so owe no answer. */
  HangReport(long call, List<String> names, IntPredicate gone) {
    this.gone = gone;
    this.call = call;
    this.names = names;
  }

  long call() {
    return call;
  }

  void add(int rank, long aboutCall, Status status) {
    if (aboutCall == call) {
      answers.put(rank, status);
    }
  }

  boolean isComplete() {
    return silent().findAny().isEmpty();
  }

  /** Returns the earliest call on which two ranks differ. */
  Optional<Failure> mismatch() {
    Map<Long, Claim> firstClaims = new HashMap<>();
    return answers.entrySet().stream()
        .flatMap(
            answer ->
                answer.getValue().entries().stream()
                    .map(entry -> new Claim(answer.getKey(), entry, answer.getValue())))
        .map(c -> new Conflict(firstClaims.computeIfAbsent(c.entry.sequence(), _ -> c), c))
        .filter(pair -> pair.first.entry.fingerprint() != pair.second.entry.fingerprint())
        .min(Comparator.comparingLong(conflict -> conflict.first.entry.sequence()))
        .map(conflict -> Failure.mismatch(describe(conflict)))
        .or(this::replayMismatch);
  }

  /** Ranks that have captured the same calls can still launch their graphs in different orders. */
  private Optional<Failure> replayMismatch() {
    record Run(int rank, Launch launch) {}
    SortedMap<Long, List<Run>> byNumber = new TreeMap<>();
    answers.forEach(
        (rank, status) -> {
          for (Launch launch : status.launches()) {
            byNumber
                .computeIfAbsent(launch.number(), _ -> new ArrayList<>())
                .add(new Run(rank, launch));
          }
        });
    for (List<Run> runs : byNumber.values()) {
      Run first = runs.getFirst();
      for (Run other : runs) {
        if (other.launch.history() != first.launch.history()) {
          String difference =
              first.launch.call() == other.launch.call()
                  ? "%1$s and %3$s ran different calls at some point before #%2$s"
                  : "%s ran call #%s where %s ran call #%s";
          return Optional.of(
              Failure.mismatch(
                  ("on the GPU, "
                          + difference
                          + ". All ranks must launch the same graphs, in the same order.")
                      .formatted(
                          names.get(first.rank),
                          first.launch.call(),
                          names.get(other.rank),
                          other.launch.call())));
        }
      }
    }
    return Optional.empty();
  }

  Report report() {
    long slowest = answers.values().stream().mapToLong(Status::entered).min().orElse(0);
    List<Integer> laggards =
        answers.entrySet().stream()
            .filter(answer -> answer.getValue().entered() == slowest)
            .map(Map.Entry::getKey)
            .toList();
    List<Integer> silent = silent().boxed().toList();
    return new Report(
        slowest,
        "%s %s alive, and %s"
            .formatted(
                RankList.of(laggards, names::get),
                laggards.size() == 1 ? "is" : "are",
                slowest == 0 ? "entered no call yet" : "last entered call " + slowest),
        silent.isEmpty() ? "" : "no answer came from " + RankList.of(silent, names::get),
        whereabouts());
  }

  private IntStream silent() {
    return IntStream.range(0, names.size()).filter(r -> !answers.containsKey(r) && !gone.test(r));
  }

  /** Groups the ranks by what they are doing. */
  private String whereabouts() {
    Map<String, List<Integer>> groups = new LinkedHashMap<>();
    for (int rank = 0; rank < names.size(); rank++) {
      Status status = answers.get(rank);
      if (status != null || gone.test(rank)) {
        String activity = status == null || gone.test(rank) ? "closed" : status.activity();
        groups.computeIfAbsent(activity, _ -> new ArrayList<>()).add(rank);
      }
    }
    return groups.entrySet().stream()
        .limit(MOST_GROUPS)
        .map(
            group ->
                (group.getValue().size() == 1 ? "rank %s is %s" : "ranks %s are %s")
                    .formatted(RankList.of(group.getValue(), String::valueOf), group.getKey()))
        .collect(joining("; ", "", groups.size() > MOST_GROUPS ? "; and so on" : ""));
  }

  private String describe(Conflict conflict) {
    Claim first = conflict.first;
    Claim second = conflict.second;
    if (!conflict.isInThisCall()) {
      return "%s and %s made different calls at some point before #%s."
          .formatted(names.get(first.rank), names.get(second.rank), first.entry.sequence());
    }
    return "in call #%s, %s but %s. %s"
        .formatted(
            first.entry.sequence(),
            deed(first),
            deed(second),
            first.entry.signature().ruleBrokenWith(second.entry.signature()));
  }

  private String deed(Claim claim) {
    String name = names.get(claim.rank);
    if (claim.entry.signature().kind() != CallKind.REFUSED) {
      return name + " called " + claim.entry.signature();
    }
    Status.Refusal refusal = claim.status.lastRefusal();
    boolean known = refusal.sequence() == claim.entry.sequence();
    return name + " passed a bad argument" + (known ? " (" + refusal.reason() + ")" : "");
  }
}
