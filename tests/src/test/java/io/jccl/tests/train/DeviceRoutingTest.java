package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT16;
import static io.jccl.DataType.FLOAT32;
import static io.jccl.DataType.FLOAT8_E4M3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.tests.job.DriverCounts;
import io.jccl.train.DeviceRouting;
import io.jccl.train.Experts;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Routings that stay on the GPU. */
@Tag("gpu")
class DeviceRoutingTest {
  private static final int UNLIMITED = Integer.MAX_VALUE;
  private static final List<DataType> TYPES = List.of(BFLOAT16, FLOAT32, FLOAT16, FLOAT8_E4M3);

  @ParameterizedTest
  @ValueSource(strings = {"a", "aaa", "ab", "abacb"})
  void randomLayersGiveTheBitsOfTheHost(String layout) {
    Place.KERNEL.run(
        layout,
        site -> {
          for (int seed = 0; seed < 6; seed++) {
            check(site, Layer.random(site.size(), seed), TYPES.get(seed % TYPES.size()));
          }
        });
  }

  /** Rows wider than a slot, and many more than a tile or a FIFO holds. */
  @ParameterizedTest
  @CsvSource({"aab, 2, 9, 5003", "aa, 330, 3, 70", "aab, 40, 8, 520"})
  void largeLayersDoToo(String layout, int tokens, int topK, int width) {
    int[][] chosen = choices(new Random(tokens), layout.length(), tokens * topK, 5);
    int[] placement = IntStream.range(0, 5).map(expert -> expert % layout.length()).toArray();
    Place.KERNEL.run(
        layout,
        site -> check(site, new Layer(placement, topK, UNLIMITED, 2, width, chosen), FLOAT32));
  }

  @Test
  void eachReplayOfALayerHasARoutingOfItsOwn() {
    var random = new Random(1);
    int[][] emptyRanks = {
      filled(24, -1), choices(random, 1, 24, 6)[0], filled(24, -1), filled(24, -1)
    };
    int[][] collapsed = {filled(24, 4), filled(24, 4), filled(24, 4), filled(24, 4)};
    int[][] nothing = {filled(24, -1), filled(24, -1), filled(24, -1), filled(24, -1)};
    List<int[][]> routings =
        List.of(
            choices(random, 4, 24, 6), emptyRanks, collapsed, nothing, choices(random, 4, 24, 6));
    var shape = new Layer(new int[] {0, 0, 1, 3, 3, 3}, 2, 70, 4, 40, nothing);
    Place.KERNEL.run(
        "aabb",
        site -> {
          try (var layer = new DeviceLayer(site, shape, BFLOAT16);
              DeviceGraph graph = site.stream().capture(layer::forwardAndBackward)) {
            for (int[][] chosen : routings) {
              layer.choose(chosen);
              graph.launch(site.stream());
              layer.check(chosen);
            }
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          17 | false | on rank 1, slot 1 of token 2 names expert 17, but experts go from 0 to 2
          -2 | true  | on rank 1, slot 1 of token 2 names expert -2
          2  | true  | rank 2 would get 7 rows, but the routing was made for at most 6
          """)
  void aBadChoiceIsNamedOnAllRanksAndLeavesNoRows(int last, boolean inGraph, String complaint) {
    Place.KERNEL.run(
        "aab",
        site -> {
          try (Experts experts = site.experts(3).topK(2).build()) {
            DeviceRouting routing = experts.newDeviceRouting(3, 6);
            Buffer chosen = site.place(Buffer.of(new int[] {0, 1, 2, 2, 0, 1}));
            Buffer rows = site.junk(FLOAT32, 6);
            Buffer tokens = site.of(1, 2, 3);
            experts.route(chosen, routing);
            site.stream()
                .copy(Buffer.of(new int[] {site.rank() == 1 ? last : 1}), chosen.slice(5, 1));
            Runnable layer =
                () -> {
                  experts.route(chosen, routing);
                  routing.dispatch(1, tokens, rows);
                };
            DeviceGraph graph = site.stream().capture(layer);
            site.comm().barrier();
            assertThatThrownBy(
                    () -> {
                      (inGraph ? (Runnable) () -> graph.launch(site.stream()) : layer).run();
                      site.stream().synchronize();
                    })
                .isInstanceOf(RankFailedException.class)
                .hasMessageContaining(complaint);
            assertThat(site.read(rows)[0]).isNaN();
            int[] counts = new int[1];
            site.stream().copy(routing.rowCounts(), Buffer.of(counts));
            // A rank that hears of the failure before its own plan has run keeps the last one.
            assertThat(counts[0]).isIn(0, 6);
          }
        });
  }

  @Test
  void badArgumentsAreRefusedAndRanksThatDisagreeAreNamed() {
    Place.KERNEL.run(
        "aa",
        site -> {
          try (Experts experts = site.experts(2).build()) {
            assertThatThrownBy(() -> experts.newDeviceRouting(2, 4 + site.rank()))
                .isInstanceOf(MismatchException.class)
                .hasMessageContaining("at most 5 rows");
            DeviceRouting routing = experts.newDeviceRouting(2, 4);
            Buffer chosen = site.place(Buffer.of(new int[] {0, 1, 0}));
            Buffer tokens = site.of(1, 2, 3, 4);
            Buffer rows = site.junk(FLOAT32, 8);
            refused("nothing has been routed", () -> routing.dispatch(2, tokens, rows));
            refused("3 tokens", () -> experts.route(chosen, routing));
            refused("not INT32", () -> experts.route(tokens, routing));
            refused("on the host", () -> experts.route(Buffer.of(new int[1]), routing));
            experts.route(chosen.slice(0, 2), routing);
            refused("must hold 4 rows", () -> routing.dispatch(2, tokens, rows.slice(0, 7)));

            int width = 1 + site.rank();
            assertThatThrownBy(
                    () -> {
                      routing.dispatch(width, tokens.slice(0, 2 * width), rows);
                      site.stream().synchronize();
                    })
                .isInstanceOf(MismatchException.class)
                .hasMessageContainingAll("rows of 1 x FLOAT32", "rows of 2 x FLOAT32");
          }
        });
  }

  @Test
  void buffersForOtherTokensThanAGraphHasRoutedAreNotTouched() {
    Place.KERNEL.run(
        "a",
        site -> {
          try (Experts experts = site.experts(1).build()) {
            DeviceRouting routing = experts.newDeviceRouting(3, 3);
            Buffer chosen = site.place(Buffer.of(new int[3]));
            Buffer rows = site.of(1, 2, 3);
            Buffer weight = site.of(1);
            Buffer output = site.of(0, 0, 0);
            DeviceGraph graph = site.stream().capture(() -> experts.route(chosen, routing));
            experts.route(chosen.slice(0, 1), routing);
            graph.launch(site.stream());
            routing.combine(1, rows, weight, output.slice(0, 1));
            assertThatThrownBy(site.stream()::synchronize)
                .hasMessageContaining("for 1 tokens, but the last route to run had 3");
            assertThat(site.read(output)).containsOnly(0);
          }
        });
  }

  @Test
  void otherModesSayWhatItTakes() {
    Place.STAGED.run(
        "aa",
        site -> {
          try (Experts experts = site.experts(2).build()) {
            refused("JCCL_CUDA_MODE=kernel", () -> experts.newDeviceRouting(1, 1));
          }
        });
  }

  @Test
  @Tag("emulator")
  void aWarmLayerNeitherWaitsNorCopies() throws IOException {
    Map<String, Long> front = DriverCounts.perTurn("2+1", Rank.class, "front");
    Map<String, Long> whole = DriverCounts.perTurn("2+1", Rank.class, "whole");

    assertThat(front).containsEntry("cuLaunchKernel", 4L);
    assertThat(whole).containsEntry("cuLaunchKernel", 9L);
    assertThat(whole).containsOnlyKeys("cuLaunchKernel", "cuStreamIsCapturing", "cuEventRecord");
  }

  private static void check(Site site, Layer shape, DataType type) {
    try (var layer = new DeviceLayer(site, shape, type)) {
      layer.choose(shape.chosen());
      layer.forwardAndBackward();
      layer.check(shape.chosen());
    }
  }

  private static void refused(String complaint, Runnable call) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(complaint);
  }

  private static int[][] choices(Random random, int ranks, int slots, int experts) {
    return IntStream.range(0, ranks)
        .mapToObj(_ -> random.ints(slots, Experts.NONE, experts).toArray())
        .toArray(int[][]::new);
  }

  private static int[] filled(int slots, int expert) {
    int[] chosen = new int[slots];
    Arrays.fill(chosen, expert);
    return chosen;
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) throws Exception {
      try (Communicator comm = Communicator.connect()) {
        Place.KERNEL.visit(
            comm,
            site -> {
              int[][] chosen = choices(new Random(2), 3, 20, 4);
              var shape = new Layer(new int[] {0, 1, 2, 2}, 2, UNLIMITED, 2, 30, chosen);
              try (var layer = new DeviceLayer(site, shape, BFLOAT16)) {
                layer.choose(chosen);
                layer.forwardAndBackward();
                for (int turn = 0; turn < Integer.parseInt(args[0]); turn++) {
                  if (args[1].equals("whole")) {
                    layer.forwardAndBackward();
                  } else {
                    layer.routeAndDispatch();
                  }
                }
                layer.check(chosen);
              }
            });
      }
    }
  }
}
