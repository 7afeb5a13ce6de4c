package io.jccl.selector;

import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.algorithms.schedule.Blocks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Chooses among the plans for one {@link SelectionKey}: it rules out those that cannot serve it or
 * were not asked for, and then takes the cheapest for each size. Immutable.
 *
 * <p>Sizes fall into ranges, four to each doubling, and a range has one choice. A caller can so
 * keep choices in an array, and pays no look-up per call.
 */
public final class Selector {
  public static final int SIZE_RANGES = 4 * Long.SIZE;

  static final String NEEDS_TWO_LEVELS =
      "works only between nodes, of which some have several ranks";

  /** Keeps rounding errors from overturning the order of preference among equals. */
  static final double MARGIN = 1 - 1e-9;

  private final CostModel model;
  private final SelectionKey key;
  private final List<Plan> candidates;
  private final Map<Plan, String> ruledOut = new LinkedHashMap<>();
  private final List<String> fallbacks = new ArrayList<>();

  public Selector(CostModel model, SelectionKey key) {
    this.model = model;
    this.key = key;
    this.candidates = new ArrayList<>(Plans.candidates(key.collective(), model.hierarchy()));
    if (key.strict() && Blocks.reduces(key.collective())) {
      keep(Plan::foldsInRankOrder, "does not reduce in rank order, which strict determinism needs");
    }
    if (key.privateCounts()) {
      keep(Plan::isDirect, "relays blocks, whose counts only their two ends know in this V form");
    }
    applyOverride(key.override());
  }

  private Selector(CostModel model, SelectionKey key, Plan only) {
    this.model = model;
    this.key = key;
    this.candidates = List.of(only);
  }

  /** Returns a selector that has no choice. */
  public static Selector of(Plan only, CostModel model, SelectionKey key) {
    return new Selector(model, key, only);
  }

  /** Returns the number of the range that holds a size. */
  public static int rangeOf(long bytes) {
    int shift = Math.max(0, Long.SIZE - 3 - Long.numberOfLeadingZeros(bytes));
    return 4 * shift + (int) (bytes >>> shift);
  }

  /** Returns the smallest size of a range, at which its plans are priced. */
  static long startOf(int range) {
    return range < 8 ? range : (4L + range % 4) << (range / 4 - 1);
  }

  /** Returns the plan for a call whose largest buffer has so many bytes. */
  public Plan choose(long bytes) {
    long priced = startOf(rangeOf(bytes));
    Plan best = candidates.getFirst();
    double least = Double.POSITIVE_INFINITY;
    for (Plan plan : candidates) {
      double total = model.cost(plan, key.widths(), priced).total();
      if (total < least * MARGIN) {
        best = plan;
        least = total;
      }
    }
    return best;
  }

  /** Returns the same choice as {@link #choose}, with its reasons. */
  public Decision explain(long bytes) {
    return new Decision(model, key, bytes, choose(bytes), candidates, ruledOut, fallbacks);
  }

  /** Returns the plans that are left to choose from. */
  public List<Plan> candidates() {
    return List.copyOf(candidates);
  }

  /** Returns a sentence for each part of the override that could not be applied. */
  public List<String> fallbacks() {
    return List.copyOf(fallbacks);
  }

  /** Applies the override from the top level down, since the slowest links matter most. */
  private void applyOverride(AlgorithmOverride override) {
    List<String> refusals = new ArrayList<>();
    boolean granted = false;
    for (int level : model.hierarchy().levels().reversed()) {
      if (!override.hasSayAt(level)) {
        continue;
      }
      String name = override.names().get(level);
      Predicate<Plan> fits = plan -> plan.nameAt(level).equals(name);
      if (candidates.stream().anyMatch(fits)) {
        keep(fits, "is not " + name + " at level" + level + ", which was asked for");
        granted = true;
      } else {
        refusals.add(
            "%s at level%s is chosen automatically: %s %s."
                .formatted(key.collective(), level, name, whyNot(name, fits)));
      }
    }
    if (!override.whereItCan()) {
      fallbacks.addAll(refusals);
    } else if (!granted && !refusals.isEmpty()) {
      fallbacks.add(refusals.getFirst().replaceFirst(" at level\\d", ""));
    }
  }

  private String whyNot(String name, Predicate<Plan> fits) {
    if (!Plans.namesServing(key.collective()).contains(name)) {
      return "has no " + key.collective();
    }
    return ruledOut.entrySet().stream()
        .filter(entry -> fits.test(entry.getKey()))
        .map(
            entry ->
                entry.getValue().startsWith("is not")
                    ? "does not combine with what was asked for at the level above"
                    : entry.getValue())
        .findFirst()
        .orElse(NEEDS_TWO_LEVELS);
  }

  private void keep(Predicate<Plan> fits, String otherwise) {
    candidates.stream().filter(fits.negate()).forEach(plan -> ruledOut.put(plan, otherwise));
    candidates.removeIf(fits.negate());
  }
}
