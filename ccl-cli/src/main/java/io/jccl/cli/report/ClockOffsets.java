package io.jccl.cli.report;

import io.jccl.runtime.observe.Lateness;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Puts all hosts' spans on one clock. Their own may differ by more than any rank is late, but they
 * all leave a synchronizing call at about the same moment.
 */
final class ClockOffsets {
  private static final long NOTABLE_NANOS = 1_000_000;

  private final Trace trace;

  /** How far each clock is ahead, where that is known. */
  private final Map<String, Long> offsets = new HashMap<>();

  private ClockOffsets(Trace trace) {
    this.trace = trace;
  }

  static Trace correct(Trace trace) {
    var clocks = new ClockOffsets(trace);
    for (int rank = 0; rank < trace.size(); rank++) {
      // A host that shares no call with those before it keeps its own clock.
      boolean grows = clocks.offsets.putIfAbsent(clocks.clockOf(rank), 0L) == null;
      while (grows) {
        grows = clocks.extend();
      }
    }
    return clocks.apply();
  }

  /** Finds the offsets of clocks that share calls with a known one, and returns whether any do. */
  private boolean extend() {
    Map<String, List<Long>> samples = new HashMap<>();
    for (MatchedCall call : trace.calls()) {
      Map<String, Long> firstEnds = new HashMap<>();
      if (call.synchronizes()) {
        call.spans().forEach(span -> firstEnds.merge(clockOf(span.rank()), span.end(), Math::min));
      }
      Optional<Long> reference =
          firstEnds.entrySet().stream()
              .filter(end -> offsets.containsKey(end.getKey()))
              .map(end -> end.getValue() - offsets.getOrDefault(end.getKey(), 0L))
              .min(Comparator.naturalOrder());
      firstEnds.keySet().removeIf(offsets::containsKey);
      reference.ifPresent(
          known ->
              firstEnds.forEach(
                  (clock, end) ->
                      samples.computeIfAbsent(clock, _ -> new ArrayList<>()).add(end - known)));
    }
    samples.forEach(
        (clock, all) ->
            offsets.put(clock, Lateness.median(all.stream().mapToLong(each -> each).toArray())));
    return !samples.isEmpty();
  }

  private Trace apply() {
    List<MatchedCall> calls = new ArrayList<>();
    for (MatchedCall call : trace.calls()) {
      calls.add(
          new MatchedCall(
              call.spans().stream()
                  .map(span -> span.shiftedBy(-offsets.getOrDefault(clockOf(span.rank()), 0L)))
                  .toList()));
    }
    List<String> notes = new ArrayList<>(trace.notes());
    long largest = offsets.values().stream().mapToLong(Math::abs).max().orElse(0);
    if (largest >= NOTABLE_NANOS) {
      notes.add(
          "Clocks are moved by up to %s, so that hosts leave calls together."
              .formatted(Units.time((double) largest)));
    }
    return new Trace(trace.hosts(), calls, notes);
  }

  private String clockOf(int rank) {
    String host = trace.hosts().get(rank);
    return host.isEmpty() ? "rank " + rank : host;
  }
}
