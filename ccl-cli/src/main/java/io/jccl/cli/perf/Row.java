package io.jccl.cli.perf;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The figures for one call.
 *
 * @param inPlace null if the call has no such form
 */
record Row(Call call, Result outOfPlace, @Nullable Result inPlace, String algorithm) {
  /**
   * One measurement.
   *
   * @param seconds per call, averaged over the ranks
   * @param wrong elements, summed over the ranks; empty if nothing was checked
   */
  record Result(double seconds, OptionalLong wrong) {}

  long wrong() {
    return outOfPlace.wrong().orElse(0) + (inPlace == null ? 0 : inPlace.wrong().orElse(0));
  }

  double meanBusBandwidth() {
    return (busBandwidth(outOfPlace) + busBandwidth(inPlace == null ? outOfPlace : inPlace)) / 2;
  }

  /** Returns the text of each column. */
  List<String> cells() {
    MeasuredCollective operation = call.operation();
    List<String> cells = new ArrayList<>();
    cells.add(String.valueOf(call.bytes()));
    cells.add(String.valueOf(call.count()));
    cells.add(operation == MeasuredCollective.BARRIER ? "none" : Names.of(call.type()));
    cells.add(operation.reduces() ? Names.of(call.op()) : "none");
    cells.add(String.valueOf(operation.hasRoot() ? call.root() : -1));
    for (Result result : new Result[] {outOfPlace, inPlace}) {
      if (result == null) {
        cells.addAll(Collections.nCopies(4, "N/A"));
        continue;
      }
      cells.add(decimal(result.seconds() * 1e6));
      cells.add(decimal(bandwidth(result)));
      cells.add(decimal(busBandwidth(result)));
      cells.add(result.wrong().isPresent() ? String.valueOf(result.wrong().getAsLong()) : "N/A");
    }
    cells.add(algorithm);
    return cells;
  }

  static String decimal(double value) {
    return String.format(Locale.ROOT, "%.3f", value);
  }

  /** In units of 10^9 bytes a second. */
  private double bandwidth(Result result) {
    return call.bytes() / 1e9 / result.seconds();
  }

  private double busBandwidth(Result result) {
    return bandwidth(result) * call.operation().busFactor(call.ranks());
  }
}
