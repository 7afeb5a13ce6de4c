package io.jccl.cli.report;

import io.jccl.Straggler;
import io.jccl.runtime.observe.Lateness;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What both the text and the picture need of a whole trace, worked out once. */
record Summary(Trace trace, long start, long nanos, Lateness lateness) {
  static Summary of(Trace trace) {
    var lateness = new Lateness(trace.size());
    trace.calls().forEach(call -> lateness.add(call.ranks(), call.starts()));
    long start = trace.spans().mapToLong(Span::start).min().orElse(0);
    long end = trace.spans().mapToLong(Span::end).max().orElse(0);
    return new Summary(trace, start, end - start, lateness);
  }

  Optional<Integer> slowRank() {
    return lateness.straggler(nanos).map(Straggler::rank);
  }

  Stream<Integer> latestFirst() {
    return IntStream.range(0, trace.size())
        .boxed()
        .sorted(Comparator.comparingLong(rank -> -lateness.nanosOf(rank)));
  }

  String verdict() {
    return lateness
        .straggler(nanos)
        .map(
            found ->
                "Rank %s is the slow one: it entered calls %s later than a typical rank, which is %s of the time."
                    .formatted(
                        trace.nameOf(found.rank()),
                        Units.time((double) found.lateness().toNanos()),
                        Units.percent((double) found.lateness().toNanos(), (double) nanos)))
        .orElse("No rank holds the job up.");
  }
}
