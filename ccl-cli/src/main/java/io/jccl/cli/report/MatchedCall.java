package io.jccl.cli.report;

import io.jccl.runtime.observe.Lateness;
import java.util.List;
import java.util.Set;

/** One collective call, with the spans of all its ranks. */
record MatchedCall(List<Span> spans) {
  /** No rank can leave these before all have entered. */
  private static final Set<String> SYNCHRONIZING =
      Set.of("barrier", "allReduce", "allGather", "reduceScatter", "allToAll", "split");

  /** Returns a span, for what all have in common. */
  Span any() {
    return spans.getFirst();
  }

  boolean synchronizes() {
    return SYNCHRONIZING.contains(any().name()) && !any().isOnDevice();
  }

  int[] ranks() {
    return spans.stream().mapToInt(Span::rank).toArray();
  }

  long[] starts() {
    return spans.stream().mapToLong(Span::start).toArray();
  }

  /** Returns the moment after which a rank counts as late. */
  long middleStart() {
    return Lateness.median(starts());
  }

  long lastStart() {
    return spans.stream().mapToLong(Span::start).max().orElseThrow();
  }

  /** Returns how long it took once all ranks were there. */
  long nanos() {
    return spans.stream().mapToLong(Span::end).max().orElseThrow() - lastStart();
  }
}
