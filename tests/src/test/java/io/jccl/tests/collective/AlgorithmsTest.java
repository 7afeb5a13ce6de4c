package io.jccl.tests.collective;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.algorithms.plan.Plans;
import io.jccl.runtime.call.CallKind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.Warnings;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every algorithm, forced, on real ranks in even, uneven and interleaved nodes. */
class AlgorithmsTest {
  /** Capitals are the nodes of a second pod. */
  static final List<String> LAYOUTS = List.of("aaaaa", "aabbcc", "abcab", "aaab", "aabbCCDD");

  @AutoClose final Warnings warnings = new Warnings();

  @ParameterizedTest
  @FieldSource("LAYOUTS")
  void everyAlgorithmIsRightForEveryCollectiveThatItServes(String layout) {
    var random = new Random(layout.hashCode());
    List<Trial> trials = new ArrayList<>();
    for (CallKind kind : Trial.KINDS) {
      List<String> names = Plans.namesServing(kind.collective());
      for (String name : names) {
        String other = names.get(random.nextInt(names.size()));
        for (String choice : List.of(name, "level0:" + other + ";level1:" + name)) {
          Options options = Options.builder().algorithm(choice).build();
          trials.add(Trial.random(kind, layout.length(), options, random));
        }
      }
    }
    perform(layout, trials);
  }

  @ParameterizedTest
  @FieldSource("LAYOUTS")
  void narrowFloatsAreRoundedOnceEvenOverManyRounds(String layout) {
    var random = new Random(layout.hashCode());
    List<Trial> trials = new ArrayList<>();
    for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
      Options options = Options.builder().algorithm(name).build();
      // Sums of the trial's terms need more bits than this type has.
      trials.add(
          Trial.random(
                  CallKind.ALL_REDUCE,
                  BuiltInType.FLOAT8_E5M2,
                  BuiltInOp.SUM,
                  layout.length(),
                  options,
                  random)
              .withCount(100_003));
    }
    perform(layout, trials);
  }

  @ParameterizedTest
  @FieldSource("LAYOUTS")
  void strictHoldsWhateverIsForced(String layout) {
    var random = new Random(layout.hashCode());
    List<Trial> trials = new ArrayList<>();
    for (String name : List.of("NA", "ring", "pipeline")) {
      trials.addAll(
          ResultsContract.strictTrials(layout.length(), Options.builder().algorithm(name), random));
    }
    perform(layout, trials);
  }

  @ParameterizedTest
  @FieldSource("LAYOUTS")
  void allRanksGetTheSameBitsEvenWhenHopsRound(String layout) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
              Options.Builder options = Options.builder().algorithm(name);
              for (int count : new int[] {50, 20_000}) {
                checkAgreement(comm, comm.with(options.build()), count, 1e-5);
              }
              options.wireType(DataType.BFLOAT16);
              for (int count : new int[] {50, 20_000}) {
                checkAgreement(comm, comm.with(options.build()), count, 0.05);
              }
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aab", "aaaaa", "aabbc"})
  void aMeanThatFitsTheWireTypeOverflowsNowhere(String layout) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
              for (int count : new int[] {5, 9000}) {
                Options.Builder options = Options.builder().algorithm(name).roundEachHop(true);
                var halves = new short[count];
                Arrays.fill(halves, Float.floatToFloat16(40_960));
                comm.with(options.build())
                    .allReduce(
                        Buffer.of(MemorySegment.ofArray(halves), DataType.FLOAT16), ReduceOp.AVG);
                assertThat(halves).as(name).containsOnly(Float.floatToFloat16(40_960));
                var floats = new float[count];
                Arrays.fill(floats, 256);
                comm.with(options.wireType(DataType.FLOAT8_E4M3).build())
                    .allReduce(Buffer.of(floats), ReduceOp.AVG);
                assertThat(floats).as(name).containsOnly(256);
              }
            }
          });
    }
  }

  @Test
  void anAlgorithmThatCannotServeFallsBackWithOneWarning() {
    try (ThreadJob job = ThreadJob.of("aaa", config -> config.algorithm("allreduce=pairwise"))) {
      job.run(
          comm -> {
            for (Buffer data : List.of(Buffer.of(new int[9]), Buffer.of(new double[90_000]))) {
              comm.allReduce(data, ReduceOp.SUM);
            }
          });
      assertThat(warnings.messages())
          .singleElement()
          .asString()
          .contains("pairwise has no allReduce");
    }
  }

  @Test
  void aCallsOwnChoiceOutranksTheSetting() {
    try (ThreadJob job = ThreadJob.of("aabb", config -> config.algorithm("ring"))) {
      Communicator comm = job.rank(0);
      Collectives forced = comm.with(Options.builder().algorithm("level0:mesh;level1:NHR").build());
      assertThat(comm.explain(Collective.ALL_REDUCE, DataType.FLOAT32, 1000).algorithm())
          .isEqualTo("level0:ring;level1:ring");
      assertThat(forced.explain(Collective.ALL_REDUCE, DataType.FLOAT32, 1000).toString())
          .endsWith("chosen level0:mesh;level1:NHR");
    }
  }

  private static void checkAgreement(Communicator comm, Collectives view, int count, double error) {
    float[] data = new float[count];
    double[] exact = new double[count];
    for (int rank = 0; rank < comm.size(); rank++) {
      var random = new Random(rank);
      for (int i = 0; i < count; i++) {
        float value = random.nextFloat(-1, 1);
        exact[i] += (double) value / comm.size();
        data[i] = rank == comm.rank() ? value : data[i];
      }
    }
    view.allReduce(Buffer.of(data), ReduceOp.AVG);
    float[] ofRankZero = data.clone();
    comm.broadcast(Buffer.of(ofRankZero), 0);
    assertThat(data).isEqualTo(ofRankZero);
    double worst = 0;
    for (int i = 0; i < count; i++) {
      worst = Math.max(worst, Math.abs(data[i] - exact[i]));
    }
    // The lower bound shows that a narrow wire type was really used.
    assertThat(worst).isBetween(error > 1e-3 ? 1e-4 : 0, error);
  }

  private static void perform(String layout, List<Trial> trials) {
    try (ThreadJob job = connect(layout)) {
      job.run(comm -> trials.forEach(trial -> Performance.of(trial, comm)));
    }
  }

  /** The least scratch memory makes modest calls take many rounds. */
  private static ThreadJob connect(String layout) {
    return ThreadJob.byRank(
        layout,
        (rank, config) ->
            config.bufferMegabytes(1).podId("" + Character.isUpperCase(layout.charAt(rank))));
  }
}
