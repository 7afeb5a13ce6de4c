package io.jccl.algorithms.flat;

import static io.jccl.Collective.ALL_REDUCE;
import static io.jccl.Collective.ALL_TO_ALL;
import static io.jccl.Collective.BROADCAST;
import static io.jccl.Collective.REDUCE;
import static io.jccl.Collective.SCATTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.PlansByLabel;
import io.jccl.algorithms.schedule.Blocks;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Counts steps and bytes in the real schedules. The letters are those of docs/algorithms.md. */
@ParameterizedClass
@MethodSource("sizes")
class StatedCostsTest {
  private static final boolean ONE_PORT = true;
  private static final boolean LINK_PER_PAIR = false;
  private static final double EXACT = 1e-6;

  private final int p;
  private final int log;
  private final double f;

  StatedCostsTest(int p) {
    this.p = p;
    this.log = (int) Math.ceil(Math.log(p) / Math.log(2) - 1e-9);
    this.f = (p - 1.0) / p;
  }

  static IntStream sizes() {
    return IntStream.rangeClosed(2, 33);
  }

  @Test
  void ringsTakeAStepForEachOtherRank() {
    assertCost(ALL_REDUCE, "ring", ONE_PORT, new StepTotals(2 * (p - 1), 2 * f, f));
    assertCost(
        ALL_REDUCE,
        "double-ring",
        LINK_PER_PAIR,
        p == 2 ? new StepTotals(4, 2 * f, f) : new StepTotals(2 * (p - 1), f, f));
  }

  @Test
  void rhdPaysForFoldingUnlessTheSizeIsAPowerOfTwo() {
    int k = isPowerOfTwo() ? log : log - 1;
    double h = 1 - Math.pow(2, -k);
    assertCost(
        ALL_REDUCE,
        "RHD",
        ONE_PORT,
        isPowerOfTwo()
            ? new StepTotals(2 * log, 2 * f, f)
            : new StepTotals(2 * k + 2, 2 * h + 2, h + 1));
    int steps = isPowerOfTwo() ? log : log + 1;
    assertCost(ALL_REDUCE, "recursive-doubling", ONE_PORT, new StepTotals(steps, steps, log));
  }

  @Test
  void nhrAndNbTakeTheFewestStepsAndBytesForAnySize() {
    assertCost(ALL_REDUCE, "NHR", ONE_PORT, new StepTotals(2 * log, 2 * f, f));
    assertCost(ALL_REDUCE, "NB", ONE_PORT, new StepTotals(2 * log, 2 * f, f));
  }

  @Test
  void meshAndStarAreQuickOnlyWithALinkPerPair() {
    assertCost(ALL_REDUCE, "mesh", LINK_PER_PAIR, new StepTotals(2, 2.0 / p, f));
    assertCost(ALL_REDUCE, "mesh (one shot)", LINK_PER_PAIR, new StepTotals(1, 1, p - 1));
    assertCost(BROADCAST, "star", LINK_PER_PAIR, new StepTotals(1, 1, 0));
    assertCost(BROADCAST, "star", ONE_PORT, new StepTotals(p - 1, p - 1, 0));
  }

  @Test
  void theTreeIsLogarithmicAndTheChainLinear() {
    assertCost(BROADCAST, "tree", ONE_PORT, new StepTotals(log, log, 0));
    assertCost(SCATTER, "tree", ONE_PORT, new StepTotals(log, f, 0));
    assertCost(REDUCE, "ring (chain)", ONE_PORT, new StepTotals(p - 1, p - 1, p - 1));
  }

  @Test
  void bruckTradesBytesForSteps() {
    assertCost(ALL_TO_ALL, "pairwise", ONE_PORT, new StepTotals(p - 1, f, 0));
    double hops = IntStream.range(0, p).map(Integer::bitCount).sum();
    assertCost(ALL_TO_ALL, "bruck", ONE_PORT, new StepTotals(log, hops / p, 0));
  }

  @Test
  void everyAlgorithmDoesWhatItTellsTheCostModel() {
    for (Algorithm algorithm : Algorithms.ALL) {
      for (Collective collective : Collective.values()) {
        if (algorithm.serves(collective)) {
          List<Step> steps = algorithm.steps(collective, p);
          boolean onePort = steps.stream().allMatch(step -> step.peers() == 1);
          Plan plan = plan(collective, algorithm.label());
          assertClose(plan, onePort, StepTotals.stated(steps), slack(algorithm, collective));
        }
      }
    }
  }

  /** Returns, in percent, how far the steps may be from the truth. */
  private double slack(Algorithm algorithm, Collective collective) {
    // Ranks that stand in for others have two shares, which the steps take to be spread evenly.
    if (algorithm instanceof Rhd && collective != ALL_REDUCE && !isPowerOfTwo()) {
      return 21;
    }
    // Its tree is stated for one port and its rings for two, and a count knows one kind at a time.
    return algorithm instanceof DoubleRing && Blocks.isRooted(collective) ? 34 : EXACT;
  }

  private void assertCost(
      Collective collective, String label, boolean onePort, StepTotals formula) {
    assertClose(plan(collective, label), onePort, formula, EXACT);
  }

  private static void assertClose(Plan plan, boolean onePort, StepTotals expected, double percent) {
    StepTotals counted = StepTotals.counted(plan, onePort);
    var slack = withinPercentage(percent);
    assertThat(counted.steps()).as("steps of %s", plan).isCloseTo(expected.steps(), slack);
    assertThat(counted.sent()).as("sent by %s", plan).isCloseTo(expected.sent(), slack);
    assertThat(counted.reduced()).as("reduced by %s", plan).isCloseTo(expected.reduced(), slack);
  }

  private Plan plan(Collective collective, String label) {
    return PlansByLabel.find(collective, Hierarchy.ofNodes(p), label);
  }

  private boolean isPowerOfTwo() {
    return Integer.bitCount(p) == 1;
  }
}
