package io.jccl.selector;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.jccl.Explanation;
import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;

/** A choice with its reasons, which it works out only when asked. */
public final class Decision implements Explanation {
  private static final int NAMES_SHOWN = 8;
  private static final int COLUMN_GAP = 3;

  private final CostModel model;
  private final SelectionKey key;
  private final long bytes;
  private final Plan winner;
  private final List<Plan> candidates;
  private final Map<Plan, String> ruledOut;
  private final List<String> fallbacks;

  private record Row(Plan plan, Cost cost) {}

  Decision(
      CostModel model,
      SelectionKey key,
      long bytes,
      Plan winner,
      List<Plan> candidates,
      Map<Plan, String> ruledOut,
      List<String> fallbacks) {
    this.model = model;
    this.key = key;
    this.bytes = bytes;
    this.winner = winner;
    this.candidates = candidates;
    this.ruledOut = ruledOut;
    this.fallbacks = fallbacks;
  }

  @Override
  public String algorithm() {
    return winner.choice();
  }

  @Override
  public double estimatedSeconds() {
    return model.cost(winner, key.widths(), bytes).total();
  }

  @Override
  public String toString() {
    return report(Integer.MAX_VALUE, 0);
  }

  /** Returns the text of {@link #toString} with so many rows, and the simulator's time for some. */
  public String report(int shown, int simulated) {
    List<String> lines = new ArrayList<>(heading());
    lines.add("");
    lines.addAll(table(Math.max(shown, simulated), simulated));
    if (Math.max(shown, simulated) < candidates.size()) {
      lines.add("  and " + (candidates.size() - Math.max(shown, simulated)) + " more");
    }
    lines.add("");
    lines.addAll(exclusions());
    lines.addAll(fallbacks);
    lines.add("winner " + winner.label());
    lines.add("chosen " + algorithm());
    return String.join("\n", lines);
  }

  private List<String> heading() {
    Hierarchy hierarchy = model.hierarchy();
    List<String> lines = new ArrayList<>();
    lines.add(
        format(
            "%s of %s bytes on %s ranks in %s node%s%s",
            key.collective(),
            bytes,
            hierarchy.size(),
            hierarchy.nodeCount(),
            hierarchy.nodeCount() == 1 ? "" : "s",
            priced() == bytes ? "" : ", priced at " + priced() + " where its size range starts"));
    if (model.isOnDevice()) {
      lines.add(format("launch %.3g us", model.launchSeconds() * 1e6));
    }
    for (int level : hierarchy.levels()) {
      LinkCosts link = model.level(level);
      lines.add(
          format(
              "level%s: %s wide, alpha %.3g us, beta %.3g ns/B (%.3g shared), gamma %.3g ns/B",
              level,
              hierarchy.width(level),
              link.get(Parameter.ALPHA) * 1e6,
              link.get(Parameter.BETA) * 1e9,
              link.get(Parameter.SHARED_BETA) * 1e9,
              link.get(Parameter.GAMMA) * 1e9));
    }
    return lines;
  }

  private List<String> table(int shown, int simulated) {
    List<Row> rows =
        candidates.stream()
            .map(plan -> new Row(plan, model.cost(plan, key.widths(), priced())))
            .sorted(
                Comparator.comparing((Row row) -> !row.plan.equals(winner))
                    .thenComparingDouble(row -> row.cost.total()))
            .limit(shown)
            .toList();
    List<List<String>> cells = new ArrayList<>();
    cells.add(
        new ArrayList<>(List.of("  candidate", "alpha us", "beta us", "gamma us", "total us")));
    if (simulated > 0) {
      cells.getFirst().add("simulated us");
    }
    for (int i = 0; i < rows.size(); i++) {
      cells.add(cells(rows.get(i), i < simulated));
    }
    return aligned(cells);
  }

  private List<String> cells(Row row, boolean simulated) {
    List<String> cells = new ArrayList<>();
    cells.add((row.plan.equals(winner) ? "* " : "  ") + row.plan.label());
    cells.add(micros(row.cost.alpha()));
    cells.add(micros(row.cost.beta()));
    cells.add(micros(row.cost.gamma()));
    cells.add(micros(row.cost.total()));
    if (simulated) {
      OptionalDouble seconds = Simulation.seconds(model, row.plan, key.widths(), priced());
      cells.add(seconds.isPresent() ? micros(seconds.getAsDouble()) : "too large");
    }
    return cells;
  }

  /** Pads the first column on the right, and the others on the left. */
  private static List<String> aligned(List<List<String>> rows) {
    int[] widths = new int[rows.getFirst().size()];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    List<String> lines = new ArrayList<>();
    for (List<String> row : rows) {
      var line = new StringBuilder(row.getFirst());
      for (int i = 1, end = widths[0]; i < row.size(); i++) {
        end += COLUMN_GAP + widths[i];
        line.repeat(' ', end - line.length() - row.get(i).length()).append(row.get(i));
      }
      lines.add(line.toString());
    }
    return lines;
  }

  private static String micros(double seconds) {
    return BigDecimal.valueOf(seconds * 1e6).setScale(2, RoundingMode.HALF_UP).toPlainString();
  }

  private List<String> exclusions() {
    List<String> lines = new ArrayList<>();
    ruledOut.entrySet().stream()
        .collect(
            groupingBy(
                Map.Entry::getValue,
                LinkedHashMap::new,
                mapping(entry -> entry.getKey().label(), toList())))
        .forEach((reason, labels) -> lines.add("Ruled out, as it " + reason + ": " + some(labels)));
    List<String> absent = new ArrayList<>(Plans.names());
    absent.removeAll(Plans.namesServing(key.collective()));
    lines.add("Ruled out, as it has no " + key.collective() + ": " + String.join(", ", absent));
    List<String> homeless = new ArrayList<>(Plans.namesServing(key.collective()));
    int top = model.hierarchy().levels().getLast();
    candidates.forEach(plan -> homeless.remove(plan.nameAt(top)));
    ruledOut.keySet().forEach(plan -> homeless.remove(plan.nameAt(top)));
    if (!homeless.isEmpty()) {
      lines.add("Ruled out, as it " + Selector.NEEDS_TWO_LEVELS + ": " + some(homeless));
    }
    return lines;
  }

  private static String some(List<String> labels) {
    return labels.size() <= NAMES_SHOWN
        ? String.join(", ", labels)
        : String.join(", ", labels.subList(0, NAMES_SHOWN))
            + format(" and %s more", labels.size() - NAMES_SHOWN);
  }

  private long priced() {
    return Selector.startOf(Selector.rangeOf(bytes));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
