package io.jccl.cli.tune;

import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Options;
import io.jccl.algorithms.plan.Plans;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Compares the automatic choice with every algorithm that can be forced, size by size. */
public final class Regret {
  private static final int SIZE_FACTOR = 4;
  private static final int LEAST_LAPS = 4;

  private final Communicator comm;
  private final Comparison track;
  private final Collective collective;
  private final PrintWriter out;
  private final Map<String, Collectives> forced = new LinkedHashMap<>();

  /** Prepares to compare one of {@link Comparison#COLLECTIVES}. */
  public Regret(Communicator comm, Comparison track, Collective collective, PrintWriter out) {
    this.comm = comm;
    this.track = track;
    this.collective = collective;
    this.out = out;
    for (String name : Plans.namesServing(collective)) {
      Collectives view = comm.with(Options.builder().algorithm(name).build());
      if (choiceOf(view, 0).matches("(?s).*:" + name + "(;.*)?")) {
        forced.put(name, view);
      }
    }
  }

  /** Prints a row for each size and a summary, having measured for about so many seconds. */
  public void run(double seconds) {
    List<Collectives> views = new ArrayList<>(forced.values());
    views.add(comm);
    List<Long> sizes =
        track.sizes(SIZE_FACTOR).stream().map(s -> track.fitted(collective, s)).distinct().toList();
    track.warmUp(List.of(collective), (_, _) -> views, seconds);
    print(
        "%10s %13s %13s %7s  %-19s %s",
        "bytes", "automatic us", "forced us", "regret", "best forced", "automatic");
    var logarithms = new DoubleSummaryStatistics();
    for (long bytes : sizes) {
      double duration = seconds / sizes.size();
      logarithms.accept(
          Math.log(row(bytes, track.compare(collective, bytes, views, duration, LEAST_LAPS))));
    }
    print(
        "regret of %s: %.3f as a geometric mean, %.3f at worst",
        collective, Math.exp(logarithms.getAverage()), Math.exp(logarithms.getMax()));
  }

  private double row(long bytes, List<Double> seconds) {
    double automatic = seconds.getLast();
    double best = Collections.min(seconds.subList(0, forced.size()));
    print(
        "%10s %13.2f %13.2f %7.3f  %-19s %s",
        bytes,
        automatic * 1e6,
        best * 1e6,
        automatic / best,
        List.copyOf(forced.keySet()).get(seconds.indexOf(best)),
        choiceOf(comm, bytes));
    return automatic / best;
  }

  private String choiceOf(Collectives view, long bytes) {
    return view.explain(collective, DataType.FLOAT32, bytes / Float.BYTES).algorithm();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void print(String format, Object... values) {
    out.println(String.format(Locale.ROOT, format, values));
    out.flush();
  }
}
