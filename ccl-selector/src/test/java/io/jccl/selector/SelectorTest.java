package io.jccl.selector;

import static io.jccl.Collective.ALL_REDUCE;
import static io.jccl.Collective.ALL_TO_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.topology.Topology;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SelectorTest {
  private static final long[] SIZES = {0, 8, 5000, 300_000, 20 << 20, 1L << 33};
  private static final Widths FLOATS = Widths.uniform(Float.BYTES);

  private final CostModel cluster = Clusters.ETHERNET.model(4, 4);

  @ParameterizedTest
  @CsvSource({
    "ETHERNET,   16, 1, ALL_REDUCE,  4096, ring",
    "ETHERNET,   16, 1, ALL_REDUCE,   512, RHD",
    "ETHERNET,   12, 1, ALL_REDUCE,   512, NHR",
    "ETHERNET,   16, 1, ALL_TO_ALL, 16384, pairwise",
    "ETHERNET,    6, 8, ALL_TO_ALL,     1, two-level",
    "INFINIBAND, 256, 1, ALL_TO_ALL,    1, bruck",
    "NVSWITCH,    6, 8, ALL_REDUCE, 65536, pipeline",
    "GPU_MESH,    1, 8, ALL_REDUCE, 65536, mesh",
    "ETHERNET,   16, 1, BROADCAST, 262144, ring (chain)",
  })
  void eachAlgorithmWinsWhereItIsKnownToBeGood(
      Clusters kind, int nodes, int perNode, Collective collective, long kibibytes, String winner) {
    assertThat(selector(kind.model(nodes, perNode), collective, "").choose(kibibytes << 10).label())
        .isEqualTo(winner);
  }

  @Test
  void ahcBeatsLayersThatLeaveRanksIdle() {
    Topology unequal = Clusters.NVSWITCH.topology(new int[] {8, 4, 6}, 3);
    var model = new CostModel(unequal, Profile.EMPTY, Clusters.SCRATCH_BYTES);
    long bytes = 256 << 20;
    assertThat(
            selector(model, ALL_REDUCE, "level0:ring;level1:AHC").explain(bytes).estimatedSeconds())
        .isLessThan(
            selector(model, ALL_REDUCE, "level0:ring;level1:NHR")
                .explain(bytes)
                .estimatedSeconds());
  }

  @Test
  void aProfileMovesTheChoice() {
    Profile slowSteps = Profile.EMPTY.with(1, Parameter.ALPHA, 1e-3);
    var model = new CostModel(Clusters.ETHERNET.topology(16, 1), slowSteps, Clusters.SCRATCH_BYTES);
    assertThat(selector(model, ALL_REDUCE, "").choose(4 << 20).label()).isIn("RHD", "mesh");
  }

  @ParameterizedTest
  @EnumSource
  void theChosenLineForcesTheSamePlan(Collective collective) {
    for (Topology topology :
        List.of(
            Clusters.ETHERNET.topology(1, 1),
            Clusters.ETHERNET.topology(1, 6),
            Clusters.INFINIBAND.topology(5, 1),
            Clusters.NVSWITCH.topology(new int[] {3, 2}, 1),
            Clusters.GPU_MESH.topology(new int[] {4, 4, 2, 4, 4}, 2))) {
      var model = new CostModel(topology, Profile.EMPTY, Clusters.SCRATCH_BYTES);
      Selector free = selector(model, collective, "");
      for (long bytes : SIZES) {
        String last = free.explain(bytes).toString().lines().toList().getLast();
        assertThat(last).matches("chosen level0:[\\w-]+;level1:[\\w-]+(;level2:[\\w-]+)?");
        Selector forced = selector(model, collective, last.substring("chosen ".length()));
        assertThat(forced.fallbacks()).isEmpty();
        assertThat(forced.choose(bytes).label()).isEqualTo(free.choose(bytes).label());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyNameThatServesACollectiveCanBeForced(Collective collective) {
    for (String name : Plans.namesServing(collective)) {
      Selector forced = selector(cluster, collective, name);
      assertThat(forced.fallbacks()).isEmpty();
      for (long bytes : SIZES) {
        assertThat(forced.choose(bytes).nameAt(1)).isEqualTo(name);
      }
    }
  }

  @Test
  void eachLevelGetsItsOwnOverrideAndAnAbsentLevelIsIgnored() {
    Selector forced = selector(cluster, ALL_REDUCE, "level0:NB;level1:tree;level2:ring");
    assertThat(forced.choose(1 << 20).label()).isEqualTo("NB + tree");
    assertThat(forced.fallbacks()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          4 | pairwise        | allReduce is chosen automatically: pairwise has no allReduce.
          4 | level1:bruck    | allReduce at level1 is chosen automatically: bruck has no allReduce.
          1 | pipeline        | pipeline works only between nodes
          4 | level0:pipeline | pipeline works only between nodes
          """)
  void anOverrideThatCannotServeFallsBackWithOneReason(int nodes, String override, String reason) {
    CostModel model = Clusters.ETHERNET.model(nodes, 4);
    Selector forced = selector(model, ALL_REDUCE, override);
    assertThat(forced.fallbacks()).singleElement().asString().contains(reason);
    assertThat(forced.explain(1 << 20).toString()).contains(reason);
    assertThat(forced.choose(1 << 20).label())
        .isEqualTo(selector(model, ALL_REDUCE, "").choose(1 << 20).label());
  }

  @Test
  void ofTwoOverridesThatDoNotCombineTheUpperIsApplied() {
    Selector forced = selector(cluster, ALL_REDUCE, "level0:ring;level1:pipeline");
    assertThat(forced.choose(1 << 20).label()).isEqualTo("pipeline");
    assertThat(forced.fallbacks()).singleElement().asString().contains("level0", "not combine");
  }

  @ParameterizedTest
  @EnumSource
  void strictLeavesOnlyPlansThatReduceInRankOrder(Collective collective) {
    var strict =
        new Selector(
            cluster, new SelectionKey(collective, FLOATS, AlgorithmOverride.NONE, true, false));
    if (Blocks.reduces(collective)) {
      assertThat(strict.candidates()).isNotEmpty().allMatch(Plan::foldsInRankOrder);
    } else {
      assertThat(strict.candidates()).hasSameSizeAs(selector(cluster, collective, "").candidates());
    }
  }

  @Test
  void strictOverrulesAForcedRing() {
    var key =
        new SelectionKey(ALL_REDUCE, FLOATS, AlgorithmOverride.everywhere("ring"), true, false);
    var strict = new Selector(cluster, key);
    assertThat(strict.choose(1 << 24).foldsInRankOrder()).isTrue();
    assertThat(strict.fallbacks()).singleElement().asString().contains("ring", "rank order");
  }

  @Test
  void privateCountsRuleOutRelays() {
    var key =
        new SelectionKey(ALL_TO_ALL, FLOATS, AlgorithmOverride.everywhere("bruck"), false, true);
    var selector = new Selector(cluster, key);
    assertThat(selector.candidates())
        .extracting(Plan::label)
        .containsExactly("flat mesh", "flat pairwise");
    assertThat(selector.fallbacks()).singleElement().asString().contains("bruck relays blocks");
  }

  @Test
  void sizeRangesCoverAllSizesInStepsOfAQuarterAtMost() {
    int last = Selector.rangeOf(Long.MAX_VALUE);
    assertThat(last).isLessThan(Selector.SIZE_RANGES);
    for (int range = 0; range < last; range++) {
      long start = Selector.startOf(range);
      long next = Selector.startOf(range + 1);
      assertThat(Selector.rangeOf(start)).isEqualTo(range);
      assertThat(Selector.rangeOf(next - 1)).isEqualTo(range);
      assertThat(next - start).isBetween(1L, Math.max(1, start / 4));
    }
  }

  @Test
  void allSizesOfARangeGetOnePlan() {
    Selector selector = selector(cluster, ALL_REDUCE, "");
    var random = new Random(5);
    for (int range = 0; range < Selector.rangeOf(1 << 28); range++) {
      long start = Selector.startOf(range);
      assertThat(selector.choose(random.nextLong(start, Selector.startOf(range + 1))))
          .isSameAs(selector.choose(start));
    }
  }

  @Test
  void theExplanationAccountsForEveryAlgorithm() {
    Selector selector = selector(Clusters.ETHERNET.model(1, 4), ALL_REDUCE, "");
    String text = selector.explain(1 << 20).toString();
    assertThat(text)
        .contains(Plans.names())
        .contains("\n* " + selector.choose(1 << 20).label() + " ")
        .contains("as it has no allReduce: pairwise, bruck, two-level")
        .contains("several ranks: pipeline, AHC");
  }

  private static Selector selector(CostModel model, Collective collective, String value) {
    AlgorithmOverride override =
        Overrides.parseOption(value, "test").overrideFor(collective).orElse(AlgorithmOverride.NONE);
    return new Selector(model, SelectionKey.of(collective, override));
  }
}
