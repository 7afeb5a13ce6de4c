package io.jccl.runtime.control;

import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.control.ControlMessage.Report;
import io.jccl.runtime.control.JournalExtract.Entry;
import io.jccl.runtime.control.LaunchLog.Launch;
import io.jccl.runtime.transport.socket.Message;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** The ranks' journals around one call, side by side, and what follows from them. */
final class HangReport {
  private final RankMap ranks;
  private final SortedMap<Integer, JournalExtract> answers = new TreeMap<>();
  private final BitSet silent;
  private final BitSet closed;

  private record RankEntry(int rank, Entry entry, JournalExtract status) {}

  private record Conflict(RankEntry first, RankEntry second) {
    boolean isInThisCall() {
      return !first.entry.signature().equals(second.entry.signature());
    }
  }

  HangReport(RankMap ranks, SortedMap<Integer, byte[]> statuses, BitSet silent, BitSet closed) {
    this.ranks = ranks;
    this.silent = silent;
    this.closed = closed;
    statuses.forEach(
        (rank, bytes) -> answers.put(rank, JournalExtract.read(new Message.Reader(bytes))));
  }

  /** Returns the earliest call on which two ranks differ. */
  Optional<Failure> mismatch() {
    Map<Long, RankEntry> firstEntries = new HashMap<>();
    return answers.entrySet().stream()
        .flatMap(
            answer ->
                answer.getValue().entries().stream()
                    .map(entry -> new RankEntry(answer.getKey(), entry, answer.getValue())))
        .map(c -> new Conflict(firstEntries.computeIfAbsent(c.entry.sequence(), _ -> c), c))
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
                          ranks.nameOf(first.rank),
                          first.launch.call(),
                          ranks.nameOf(other.rank),
                          other.launch.call())));
        }
      }
    }
    return Optional.empty();
  }

  Report report() {
    long slowest = answers.values().stream().mapToLong(JournalExtract::entered).min().orElse(0);
    List<Integer> laggards =
        answers.entrySet().stream()
            .filter(answer -> answer.getValue().entered() == slowest)
            .map(Map.Entry::getKey)
            .toList();
    SortedMap<Integer, String> activities = new TreeMap<>();
    closed.stream().forEach(rank -> activities.put(rank, "closed"));
    answers.forEach((rank, status) -> activities.put(rank, status.activity()));
    return new Report(
        slowest,
        "%s %s alive, and %s"
            .formatted(
                RankList.of(laggards, ranks::nameOf),
                laggards.size() == 1 ? "is" : "are",
                slowest == 0 ? "entered no call yet" : "last entered call " + slowest),
        silent.isEmpty()
            ? ""
            : "no answer came from " + RankList.of(silent.stream().boxed().toList(), ranks::nameOf),
        RankList.byActivity(activities));
  }

  private String describe(Conflict conflict) {
    RankEntry first = conflict.first;
    RankEntry second = conflict.second;
    if (!conflict.isInThisCall()) {
      return "%s and %s made different calls at some point before #%s."
          .formatted(ranks.nameOf(first.rank), ranks.nameOf(second.rank), first.entry.sequence());
    }
    return "in call #%s, %s but %s. %s"
        .formatted(
            first.entry.sequence(),
            describeCall(first),
            describeCall(second),
            first.entry.signature().ruleBrokenWith(second.entry.signature()));
  }

  private String describeCall(RankEntry made) {
    String name = ranks.nameOf(made.rank);
    if (made.entry.signature().kind() != CallKind.REFUSED) {
      return name + " called " + made.entry.signature();
    }
    JournalExtract.Refusal refusal = made.status.lastRefusal();
    boolean known = refusal.sequence() == made.entry.sequence();
    return name + " passed a bad argument" + (known ? " (" + refusal.reason() + ")" : "");
  }
}
