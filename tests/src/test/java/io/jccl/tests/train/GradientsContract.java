package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT16;
import static io.jccl.DataType.FLOAT32;
import static io.jccl.tests.train.Regression.PARAMETERS;
import static io.jccl.tests.train.Regression.SIZES;
import static io.jccl.tests.train.Regression.gradient;
import static io.jccl.tests.train.Regression.samples;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.Determinism;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import io.jccl.train.Gradients;
import io.jccl.train.Shard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What gradient buckets do in any place. */
abstract class GradientsContract {
  private static final Options STRICT = Options.builder().determinism(Determinism.STRICT).build();

  private final Place place;

  GradientsContract(Place place) {
    this.place = place;
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "aab", "aabb"})
  void inAnyOrderFromAnyThreadTheyMatchOneProcessOnTheWholeBatch(String layout) {
    place.run(layout, GradientsContract::trainOnUnevenBatches);
  }

  static void trainOnUnevenBatches(Site site) {
    int[] ends = IntStream.rangeClosed(0, site.size()).map(rank -> rank * (rank + 3)).toArray();
    var random = new Random(site.rank());
    for (boolean ownMemory : new boolean[] {false, true}) {
      try (Gradients gradients = regression(site, ownMemory).build()) {
        for (int step = 0; step < 2; step++) {
          int count = ends[site.rank() + 1] - ends[site.rank()];
          gradients.start(count);
          backward(site, gradients, samples(100 * step + ends[site.rank()], count), random);
          assertThat(gradients.finish()).isEqualTo(ends[site.size()]);
          for (int p = 0; p < PARAMETERS; p++) {
            assertClose(
                site.read(gradients.of(p)), gradient(samples(100 * step, ends[site.size()]), p));
          }
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "aab", "aabb"})
  void shardedEqualsUnshardedBitForBit(String layout) {
    place.run(
        layout,
        site -> {
          float[][] whole = descend(site, regression(site, false).options(STRICT));
          assertThat(descend(site, regression(site, false).options(STRICT).sharded(true)))
              .isDeepEqualTo(whole);
          assertThat(descend(site, regression(site, true).options(STRICT).sharded(true)))
              .isDeepEqualTo(whole);
        });
  }

  @Test
  void shardsMayBeEmptyAndCoverEachElementOnce() {
    place.run(
        "aaab",
        site -> {
          try (Gradients gradients = site.gradients(FLOAT32).add(5).sharded(true).build()) {
            assertThat(gradients.shards().stream().mapToLong(s -> s.gradient().count()).sum())
                .isEqualTo(new long[] {4, 1, 0, 0}[site.rank()]);
            gradients.start(1);
            site.write(new float[] {1, 1, 3, 3, 4 * site.rank() - 2}, gradients.of(0));
            gradients.markReady(0);
            gradients.finish();
            assertThat(gradients.norm()).isEqualTo(6);
          }
        });
  }

  /** Rank 0 has two batches, rank 1 one and rank 2 none. Only rank 1 uses parameter 1, none 2. */
  @Test
  void accumulationUnusedParametersAndMissingBatchesWorkTogether() {
    place.run(
        "aab",
        site -> {
          try (Gradients gradients = site.gradients(FLOAT32).add(1).add(1).add(1).build()) {
            IntStream.range(0, 3).forEach(p -> site.write(new float[] {99}, gradients.of(p)));
            if (site.rank() == 0) {
              site.write(new float[] {2}, gradients.of(0));
              gradients.markReady(0);
              gradients.start(6);
              site.local().add(site.of(6), 1, gradients.of(0));
              gradients.markReady(0);
            } else if (site.rank() == 1) {
              site.write(new float[] {20}, gradients.of(1));
              gradients.markReady(1);
              gradients.start(2);
              site.write(new float[] {4}, gradients.of(0));
              gradients.markReady(0);
            } else {
              gradients.start(0);
              gradients.markReady(2);
            }

            assertThat(gradients.finish()).isEqualTo(8);
            assertClose(site.read(gradients.of(0)), (6 * 8 + 2 * 4) / 8f);
            assertClose(site.read(gradients.of(1)), 2 * 20 / 8f);
            assertClose(site.read(gradients.of(2)), 0);
            assertThat(IntStream.range(0, 3).filter(gradients::isUsed)).containsExactly(0, 1);

            gradients.start(0);
            assertThat(gradients.finish()).isZero();
            assertThat(gradients.isUsed(0)).isFalse();
          }
        });
  }

  @Test
  void theNormClipsAndShowsAnOverflowToAllRanks() {
    place.run(
        "aa",
        site -> {
          try (Gradients gradients = site.gradients(FLOAT16).add(1).add(1).build()) {
            step(site, gradients, 3, 4);
            assertThat(gradients.clip(10)).isEqualTo(5);
            assertThat(gradients.clip(2.5)).isEqualTo(5);
            assertThat(site.read(gradients.of(1))).containsExactly(2);

            step(site, gradients, 3, site.rank() * 1e6f);
            assertThat(gradients.clip(1)).isInfinite();
            assertThat(site.read(gradients.of(0))).containsExactly(3);
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "ab"})
  void errorFeedbackGivesBackWhatTheWireLoses(String layout) {
    place.run(
        layout,
        site -> {
          float value = 1 + 0x1p-12f;
          for (DataType wire : List.of(BFLOAT16, FLOAT16)) {
            assertThat(sumOfSteps(site, wire, true, value)).isCloseTo(64.0 * value, within(0x1p-8));
            if (site.size() > 1) {
              assertThat(sumOfSteps(site, wire, false, value)).isEqualTo(64);
            }
          }
        });
  }

  @ParameterizedTest
  @CsvSource({"10, false", "10000, false", "10000, true"})
  void theSameMemoryAddedTwiceIsOneGradient(int count, boolean sharded) {
    place.run(
        "aa",
        site -> {
          Buffer tied = site.of(filled(count, site.rank() == 0 ? 1 : 3));
          Gradients.Builder layout = site.gradients(FLOAT32).bucketBytes(1).sharded(sharded);
          try (Gradients gradients = layout.add(tied).add(3).add(tied.slice(0, count)).build()) {
            gradients.start(1);
            gradients.markReady(2);
            gradients.finish();
            assertThat(gradients.isUsed(0) && gradients.isUsed(2)).isTrue();
            assertThat(gradients.shards()).noneMatch(shard -> shard.parameter() == 2);
            assertThat(site.read(gradients.shards().getFirst().gradient())).containsOnly(2);
            assertThat(gradients.clip(1)).isCloseTo(2 * Math.sqrt(count), within(1e-3));
            assertThat(gradients.norm()).isCloseTo(1, within(1e-3));
          }
          assertThatIllegalArgumentException()
              .isThrownBy(site.gradients(FLOAT32).add(tied).add(tied.slice(1, 2))::build)
              .withMessageContaining("gradients 0 and 1 overlap");
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"aaa", "aab", "aabbc"})
  void aMeanThatFitsFloat16DoesNotOverflowOnItsWay(String layout) {
    Options wire = Options.builder().wireType(FLOAT16).build();
    Options eachHop = Options.builder().roundEachHop(true).build();
    place.run(
        layout,
        site -> {
          for (Gradients.Builder builder :
              List.of(
                  site.gradients(FLOAT32).options(wire),
                  site.gradients(FLOAT32).options(wire).sharded(true),
                  site.gradients(FLOAT16).options(eachHop),
                  site.gradients(FLOAT16))) {
            try (Gradients gradients = builder.add(3000).build()) {
              for (long samples : new long[] {4, site.rank() == 0 ? 100 : 1}) {
                site.write(filled(3000, 60_000), gradients.of(0));
                gradients.start(samples);
                gradients.markReady(0);
                gradients.finish();
                assertThat(site.read(gradients.shards().getFirst().gradient())[0])
                    .isCloseTo(60_000, within(100f));
              }
            }
          }
        });
  }

  private static float[] filled(int count, float value) {
    float[] values = new float[count];
    Arrays.fill(values, value);
    return values;
  }

  private static double sumOfSteps(Site site, DataType wire, boolean feedback, float value) {
    Options options = Options.builder().wireType(wire).build();
    try (Gradients gradients =
        site.gradients(FLOAT32).add(1).options(options).errorFeedback(feedback).build()) {
      step(site, gradients, Float.POSITIVE_INFINITY);
      double sum = 0;
      for (int step = 0; step < 64; step++) {
        step(site, gradients, value);
        sum += site.read(gradients.of(0))[0];
      }
      return sum;
    }
  }

  /** Starts all ranks from rank 0's weights, takes a step, and returns the new weights. */
  private static float[][] descend(Site site, Gradients.Builder layout) {
    var random = new Random(site.rank());
    List<Buffer> weights =
        Arrays.stream(SIZES).mapToObj(size -> site.of(Site.gaussians(random, size))).toList();
    try (Gradients gradients = layout.build()) {
      gradients.broadcast(weights);
      gradients.start(2 + site.rank());
      backward(site, gradients, samples(10 * site.rank(), 2 + site.rank()), random);
      gradients.finish();
      for (Shard shard : gradients.shards()) {
        Buffer part =
            weights.get(shard.parameter()).slice(shard.offset(), shard.gradient().count());
        site.local().add(shard.gradient(), -0.1f, part);
      }
      gradients.allGather(weights);
    }
    float[][] updated = weights.stream().map(site::read).toArray(float[][]::new);
    int[] highest = {Arrays.deepHashCode(updated)};
    site.comm().allReduce(Buffer.of(highest), ReduceOp.MAX);
    assertThat(highest).containsExactly(Arrays.deepHashCode(updated));
    return updated;
  }

  private static Gradients.Builder regression(Site site, boolean ownMemory) {
    Gradients.Builder layout = site.gradients(FLOAT32).bucketBytes(256);
    for (int size : SIZES) {
      if (ownMemory) {
        layout.add(site.junk(FLOAT32, size));
      } else {
        layout.add(size);
      }
    }
    return layout;
  }

  private static void backward(Site site, Gradients gradients, List<Integer> batch, Random random) {
    List<Integer> order = new ArrayList<>(samples(0, PARAMETERS));
    Collections.shuffle(order, random);
    ThreadJob.rethrow(
        ThreadJob.inParallel(
            2,
            thread -> {
              for (int i = thread; i < PARAMETERS; i += 2) {
                site.write(gradient(batch, order.get(i)), gradients.of(order.get(i)));
                gradients.markReady(order.get(i));
              }
            }));
  }

  private static void step(Site site, Gradients gradients, float... values) {
    gradients.start(1);
    for (int p = 0; p < values.length; p++) {
      site.write(new float[] {values[p]}, gradients.of(p));
      gradients.markReady(p);
    }
    gradients.finish();
  }

  private static void assertClose(float[] found, float... expected) {
    assertThat(found).containsExactly(expected, within(1e-5f));
  }
}
