package io.jccl.selector;

import static io.jccl.Collective.ALL_GATHER;
import static io.jccl.Collective.ALL_REDUCE;
import static io.jccl.Collective.ALL_TO_ALL;
import static io.jccl.Collective.BROADCAST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.spi.BuiltInType;
import io.jccl.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CostModelTest {
  private static final Widths FLOATS = Widths.uniform(Float.BYTES);

  @ParameterizedTest
  @CsvSource({"ring, 12, 22", "RHD, 16, 8", "NHR, 12, 8", "NB, 12, 8", "mesh, 12, 2"})
  void withNothingButAlphaBetaAndGammaItIsTheTextbookFormula(String label, int p, int steps) {
    Profile bare = Profile.EMPTY;
    for (Parameter parameter : Parameter.values()) {
      bare = bare.with(1, parameter, parameter == Parameter.CHUNK ? 1e9 : 0);
    }
    bare =
        bare.with(1, Parameter.ALPHA, 1e-5)
            .with(1, Parameter.BETA, 1e-9)
            .with(1, Parameter.GAMMA, 1e-10);
    var model = new CostModel(Clusters.ETHERNET.topology(p, 1), bare, Clusters.SCRATCH_BYTES);
    long n = 1 << 20;
    double f = (p - 1.0) / p;
    Cost cost = model.cost(plan(model, ALL_REDUCE, label), FLOATS, n);
    assertThat(cost.alpha()).isCloseTo(steps * 1e-5, withinPercentage(1e-6));
    assertThat(cost.beta()).isCloseTo(2 * f * n * 1e-9, withinPercentage(1e-6));
    assertThat(cost.gamma()).isCloseTo(f * n * 1e-10, withinPercentage(1e-6));
  }

  @Test
  void partialResultsOfNarrowFloatsCostTheirFullWidth() {
    CostModel model = Clusters.ETHERNET.model(8, 1);
    Widths halves = Widths.of(ALL_REDUCE, BuiltInType.FLOAT16);
    for (String label : List.of("ring", "mesh")) {
      Plan plan = plan(model, ALL_REDUCE, label);
      // A mesh sends inputs as they are; a ring's first half is twice as wide.
      assertThat(
              model.cost(plan, halves, 1 << 20).beta() / model.cost(plan, FLOATS, 1 << 20).beta())
          .isCloseTo(label.equals("ring") ? 1.5 : 1, withinPercentage(1e-6));
    }
  }

  @Test
  void aGpuReducesWhatCameOverTheNetworkAsFastAsTheRest() {
    CostModel model = Clusters.NVSWITCH.model(2, 8);
    assertThat(model.level(1).get(Parameter.GAMMA)).isEqualTo(model.level(0).get(Parameter.GAMMA));
  }

  @Test
  void aKernelPaysOneLaunchAndNoLatencyForItsFurtherRounds() {
    Topology node = Clusters.NVSWITCH.topology(1, 8);
    Profile profile = ProfileReader.parse("version=1\ngpu.launch_us=100\ngpu.rendezvous_us=0", "p");
    var kernel = new CostModel(node, profile, Clusters.SCRATCH_BYTES, Execution.ONE_KERNEL);
    var byHost = new CostModel(node, profile, Clusters.SCRATCH_BYTES, Execution.HOST_DRIVEN);
    Plan mesh = plan(kernel, ALL_REDUCE, "mesh");

    double small = kernel.cost(mesh, FLOATS, 1024).alpha();
    assertThat(small).isBetween(100e-6, 120e-6);
    assertThat(kernel.cost(mesh, FLOATS, 1L << 30).alpha()).isEqualTo(small);
    // Each of the 14 messages is packed and reduced by a launch of its own.
    assertThat(byHost.cost(mesh, FLOATS, 1024).alpha()).isBetween(2900e-6, 2920e-6);
    assertThat(byHost.cost(mesh, FLOATS, 1L << 30).alpha()).isGreaterThan(0.1);
  }

  @Test
  void linksOfTheirOwnHaveNoContention() {
    CostModel model = Clusters.GPU_MESH.model(1, 4);
    assertThat(model.level(0).get(Parameter.CONTENTION)).isZero();
    assertThat(
            new Selector(model, SelectionKey.of(ALL_REDUCE, AlgorithmOverride.NONE))
                .choose(4L << 30)
                .label())
        .isEqualTo("mesh");
  }

  @Test
  void onAnNvSwitchSmallCallsTakeOneShotAndLargeOnesMesh() {
    var selector =
        new Selector(
            Clusters.NVSWITCH.model(1, 8), SelectionKey.of(ALL_REDUCE, AlgorithmOverride.NONE));
    assertThat(selector.choose(8 << 10).label()).isEqualTo("mesh (one shot)");
    assertThat(selector.choose(1 << 20).label()).isEqualTo("mesh");
    assertThat(selector.choose(256 << 20).label()).isEqualTo("mesh");
  }

  @Test
  void chunksShrinkUntilScratchFitsItsCap() {
    var model = new CostModel(Clusters.ETHERNET.topology(8, 4), Profile.EMPTY, 1 << 20);
    for (Plan plan : Plans.candidates(ALL_REDUCE, model.hierarchy())) {
      assertThat(model.chunkLimit(plan, FLOATS) * Float.BYTES * plan.scratchSlotLimit())
          .isBetween(1L, 1L << 20);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theFormulasChoiceIsNearlyTheSimulatorsBest(Clusters kind) {
    List<Double> regrets = new ArrayList<>();
    List<Double> errors = new ArrayList<>();
    for (CostModel model : List.of(kind.model(1, 8), kind.model(12, 1), kind.model(6, 4))) {
      for (Collective collective : List.of(ALL_REDUCE, ALL_GATHER, ALL_TO_ALL, BROADCAST)) {
        var selector = new Selector(model, SelectionKey.of(collective, AlgorithmOverride.NONE));
        for (long bytes : new long[] {1 << 10, 1 << 18, 1 << 24}) {
          double best = Double.POSITIVE_INFINITY;
          for (Plan plan : selector.candidates()) {
            double simulated = simulate(model, plan, bytes);
            best = Math.min(best, simulated);
            double ratio = model.cost(plan, FLOATS, bytes).total() / simulated;
            errors.add(Math.max(ratio, 1 / ratio));
          }
          regrets.add(simulate(model, selector.choose(bytes), bytes) / best);
        }
      }
    }
    assertThat(geometricMean(regrets)).isLessThan(1.05);
    assertThat(regrets).allSatisfy(regret -> assertThat(regret).isLessThan(1.5));
    assertThat(geometricMean(errors)).isLessThan(1.3);
  }

  @ParameterizedTest
  @CsvSource({"NVSWITCH, 128, 8, mesh + RHD", "ETHERNET, 32, 32, ring + ring"})
  @Tag("full")
  void formulaAndSimulatorAgreeOnAThousandRanks(
      Clusters kind, int nodes, int perNode, String label) {
    CostModel model = kind.model(nodes, perNode);
    Plan plan = plan(model, ALL_REDUCE, label);
    assertThat(model.cost(plan, FLOATS, 64 << 20).total())
        .isCloseTo(simulate(model, plan, 64 << 20), withinPercentage(20));
  }

  @Test
  void aSimulationThatWouldTakeHoursIsDeclined() {
    CostModel model = Clusters.ETHERNET.model(4, 1);
    assertThat(Simulation.seconds(model, plan(model, ALL_REDUCE, "ring"), FLOATS, 1L << 55))
        .isEmpty();
  }

  private static double simulate(CostModel model, Plan plan, long bytes) {
    return Simulation.seconds(model, plan, FLOATS, bytes).orElseThrow();
  }

  private static double geometricMean(List<Double> values) {
    return Math.exp(values.stream().mapToDouble(Math::log).average().orElseThrow());
  }

  private static Plan plan(CostModel model, Collective collective, String label) {
    return Plans.candidates(collective, model.hierarchy()).stream()
        .filter(plan -> plan.label().equals(label))
        .findFirst()
        .orElseThrow();
  }
}
