package io.jccl.algorithms.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.jccl.Collective;
import io.jccl.algorithms.check.Checker;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Schedule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class EveryPlanTest {
  /** A barrier's schedules are an allreduce's, so the samples are enough for it. */
  private static final Set<Collective> WITHOUT_BARRIER =
      EnumSet.complementOf(EnumSet.of(Collective.BARRIER));

  private final Random random = new Random();

  /** The name holds the arguments, so each size draws other samples, and the same on every run. */
  @BeforeEach
  void seed(TestInfo test) {
    random.setSeed(test.getDisplayName().hashCode());
  }

  static IntStream upTo33() {
    return IntStream.rangeClosed(1, 33);
  }

  @ParameterizedTest
  @MethodSource("upTo33")
  void flatPlansPassTheChecker(int size) {
    for (Collective collective : WITHOUT_BARRIER) {
      Plans.candidates(collective, Hierarchy.ofNodes(size)).forEach(this::checkInPlaceAndNot);
    }
  }

  @ParameterizedTest
  @MethodSource("upTo33")
  void crossLevelPlansPassTheCheckerOnAnyPlacement(int size) {
    for (Hierarchy hierarchy :
        List.of(Layouts.random(size, false, random), Layouts.random(size, true, random))) {
      for (Collective collective : WITHOUT_BARRIER) {
        Plans.crossLevel(collective, hierarchy).forEach(this::checkInPlaceAndNot);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("upTo33")
  void sampledLayeredPlansPassTheCheckerOnAnyPlacement(int size) {
    checkSample(Layouts.random(size, false, random), 6);
    checkSample(Layouts.random(size, true, random), 6);
  }

  @Test
  void everyPairOfAlgorithmsLayersOverEqualAndUnequalNodes() {
    checkSample(Layouts.uniform(3, 3), Integer.MAX_VALUE);
    checkSample(Hierarchy.ofNodes(3, 5, 2), Integer.MAX_VALUE);
  }

  @ParameterizedTest
  @CsvSource({"1, 5, 4", "1, 7, 2", "2, 3, 2", "3, 2, 3", "3, 3, 1"})
  void sampledPlansPassTheCheckerOnEqualPods(int pods, int nodes, int perNode) {
    int[][][] ranks = new int[pods][nodes][perNode];
    for (int rank = 0; rank < pods * nodes * perNode; rank++) {
      ranks[rank / perNode / nodes][rank / perNode % nodes][rank % perNode] = rank;
    }
    checkSample(new Hierarchy(ranks), 60);
  }

  @Test
  void aLargerJobPassesTheChecker() {
    checkSample(Hierarchy.ofNodes(65), Integer.MAX_VALUE);
    checkSample(Layouts.random(101, true, random), 2);
  }

  @ParameterizedTest
  @CsvSource({"257, NHR", "1023, recursive-doubling", "1024, tree"})
  void hundredsOfRanksPassTheChecker(int size, String label) {
    check(PlansByLabel.find(Collective.ALL_REDUCE, Hierarchy.ofNodes(size), label), true);
  }

  @Tag("full")
  @Timeout(1800)
  @ParameterizedTest
  @ValueSource(ints = {255, 513, 1024})
  void everyAlgorithmPassesTheCheckerUpTo1024Ranks(int size) {
    Hierarchy nodes = Layouts.random(size, false, random);
    for (Collective collective : List.of(Collective.ALL_REDUCE, Collective.ALL_TO_ALL)) {
      Plans.candidates(collective, Hierarchy.ofNodes(size)).forEach(plan -> check(plan, true));
      Plans.crossLevel(collective, nodes).stream().limit(2).forEach(plan -> check(plan, false));
    }
    check(PlansByLabel.find(Collective.BROADCAST, Hierarchy.ofNodes(size), "ring (chain)"), true);
    checkSample(nodes, 1);
  }

  @Tag("full")
  @Timeout(1800)
  @ParameterizedTest
  @MethodSource("upTo33")
  void everyLayeredPlanPassesTheChecker(int size) {
    checkSample(Layouts.random(size, false, random), Integer.MAX_VALUE);
  }

  private void checkSample(Hierarchy hierarchy, int plansPerCollective) {
    for (Collective collective : Collective.values()) {
      List<Plan> plans = new ArrayList<>(Plans.candidates(collective, hierarchy));
      Collections.shuffle(plans, random);
      plans.stream().limit(plansPerCollective).forEach(plan -> check(plan, random.nextBoolean()));
    }
  }

  private void checkInPlaceAndNot(Plan plan) {
    check(plan, true);
    check(plan, false);
  }

  private void check(Plan plan, boolean inPlace) {
    int size = plan.hierarchy().size();
    int root = Blocks.isRooted(plan.collective()) ? random.nextInt(size) : 0;
    boolean aliased = inPlace || plan.collective() == Collective.BROADCAST;
    List<Schedule> schedules =
        IntStream.range(0, size).mapToObj(rank -> plan.schedule(rank, root, aliased)).toList();
    String call = "%s on %d ranks, root %d, in place %s".formatted(plan, size, root, aliased);
    assertThatCode(() -> Checker.check(schedules, plan.foldsInRankOrder()))
        .as(call)
        .doesNotThrowAnyException();
    assertThat(schedules.stream().mapToLong(Schedule::scratchSlots).max().orElseThrow())
        .as("scratch slots of " + call)
        .isLessThanOrEqualTo(plan.scratchSlotLimit());
    assertThat(schedules.stream().mapToLong(Schedule::messageBlocks).max().orElseThrow())
        .as("blocks in the messages of " + call)
        .isLessThanOrEqualTo(plan.messageBlockLimit());
    assertThat(
            schedules.stream()
                .flatMap(schedule -> schedule.operations().stream())
                .filter(operation -> operation.target() instanceof Remote)
                .mapToInt(send -> send.places().size())
                .max()
                .orElse(0))
        .as("blocks in the longest message of " + call)
        .isLessThanOrEqualTo(plan.longestMessageLimit());
  }
}
