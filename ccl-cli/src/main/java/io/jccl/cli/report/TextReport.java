package io.jccl.cli.report;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import io.jccl.cli.perf.MeasuredCollective;
import io.jccl.cli.text.Table;
import io.jccl.runtime.observe.Lateness;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The verdict, the latest ranks, and each kind of call. */
record TextReport(Summary summary, boolean showsAll) {
  private static final int MOST_ROWS = 12;
  private static final String UNKNOWN = "-";

  /** Calls that belong in one row. Their sizes are within a factor of 2. */
  private record Kind(String name, boolean isOnDevice, int ranks, long sizes, String algorithm) {
    static Kind of(MatchedCall call) {
      Span any = call.any();
      return new Kind(
          any.name(),
          any.isOnDevice(),
          call.spans().size(),
          Long.highestOneBit(any.bytes()),
          any.algorithm());
    }
  }

  void print(PrintWriter out) {
    Trace trace = summary.trace();
    out.printf(
        "Ranks: %s. Collective calls: %s, in %s.%n",
        trace.size(), trace.calls().size(), Units.time((double) summary.nanos()));
    trace.notes().forEach(out::println);
    if (!trace.calls().isEmpty()) {
      out.println(summary.verdict());
      out.println();
      ranks().print(out, rows());
      out.println();
      calls(summary.slowRank()).print(out, rows());
    }
  }

  private int rows() {
    return showsAll ? Integer.MAX_VALUE : MOST_ROWS;
  }

  private Table ranks() {
    Trace trace = summary.trace();
    Lateness lateness = summary.lateness();
    long[] made = new long[trace.size()];
    long[] last = new long[trace.size()];
    long[] inside = new long[trace.size()];
    for (MatchedCall call : trace.calls()) {
      long lastStart = call.lastStart();
      for (Span span : call.spans()) {
        made[span.rank()]++;
        last[span.rank()] += span.start() == lastStart ? 1 : 0;
        inside[span.rank()] += span.end() - span.start();
      }
    }
    var table = new Table("rank", ">late by", ">last into", ">in calls");
    summary
        .latestFirst()
        .forEach(
            rank ->
                table.add(
                    trace.nameOf(rank),
                    Units.time((double) lateness.nanosOf(rank)),
                    last[rank] + " of " + made[rank],
                    Units.time((double) inside[rank])));
    return table;
  }

  private Table calls(Optional<Integer> straggler) {
    Map<Kind, List<MatchedCall>> kinds =
        summary.trace().calls().stream()
            .collect(groupingBy(Kind::of, LinkedHashMap::new, Collectors.toList()));
    String late = straggler.map(rank -> ">rank " + rank + " late").orElse(">last rank late");
    var table =
        new Table(
            "call",
            ">ranks",
            ">size",
            ">count",
            late,
            ">time",
            ">model",
            ">bus GB/s",
            ">model",
            "algorithm");
    ToLongFunction<MatchedCall> delay =
        call ->
            call.spans().stream()
                    .filter(span -> span.rank() == straggler.orElse(span.rank()))
                    .mapToLong(Span::start)
                    .reduce(call.middleStart(), Math::max)
                - call.middleStart();
    kinds.values().stream()
        .sorted(comparingLong(calls -> -sum(calls, delay) - sum(calls, MatchedCall::nanos)))
        .forEach(calls -> addRow(table, calls, sum(calls, delay)));
    return table;
  }

  private static void addRow(Table table, List<MatchedCall> calls, long lateNanos) {
    Kind kind = Kind.of(calls.getFirst());
    long bytes = median(calls, call -> call.any().bytes());
    long model = median(calls, call -> call.any().modelNanos());
    // A device call's span is the host's part, which says nothing of the GPU's time.
    long nanos = kind.isOnDevice ? 0 : median(calls, MatchedCall::nanos);
    double moved =
        Arrays.stream(MeasuredCollective.values())
            .filter(each -> each.toString().equalsIgnoreCase(kind.name))
            .filter(each -> each != MeasuredCollective.ALL_TO_ALL_V)
            .mapToDouble(each -> bytes * each.busFactor(kind.ranks))
            .sum();
    table.add(
        kind.name + (kind.isOnDevice ? " on GPUs" : ""),
        kind.ranks,
        bytes > 0 ? Units.size((double) bytes) : UNKNOWN,
        calls.size(),
        Units.time((double) lateNanos),
        nanos > 0 ? Units.time((double) nanos) : UNKNOWN,
        model > 0 ? Units.time((double) model) : UNKNOWN,
        nanos > 0 && moved > 0 ? Units.digits(moved / nanos) : UNKNOWN,
        model > 0 && moved > 0 ? Units.digits(moved / model) : UNKNOWN,
        kind.algorithm);
  }

  private static long sum(List<MatchedCall> calls, ToLongFunction<MatchedCall> value) {
    return calls.stream().mapToLong(value).sum();
  }

  private static long median(List<MatchedCall> calls, ToLongFunction<MatchedCall> value) {
    return Lateness.median(calls.stream().mapToLong(value).toArray());
  }
}
