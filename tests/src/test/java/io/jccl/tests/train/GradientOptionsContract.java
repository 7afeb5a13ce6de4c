package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT16;
import static io.jccl.DataType.FLOAT32;
import static io.jccl.DataType.FLOAT64;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.train.BucketHook;
import io.jccl.train.Gradients;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mixed types, hooks, unused gradients and early results, in any place. */
abstract class GradientOptionsContract {
  private static final int LARGE = 5000;

  private final Place place;

  GradientOptionsContract(Place place) {
    this.place = place;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachTypeIsAveragedInItsOwnPrecision(boolean sharded) {
    double fine = 1 + 0x1p-40;
    place.run(
        "ab",
        site -> {
          Buffer doubles = site.place(Buffer.of(new double[] {fine * (1 + site.rank()), 0}));
          try (Gradients gradients =
              site.gradients(FLOAT32)
                  .add(1)
                  .add(doubles)
                  .add(1, FLOAT16)
                  .add(1, BFLOAT16)
                  .sharded(sharded)
                  .build()) {
            gradients.start(1 + 2L * site.rank());
            List.of(0, 2, 3)
                .forEach(p -> site.write(new float[] {6 * site.rank()}, gradients.of(p)));
            IntStream.range(0, 4).forEach(gradients::markReady);
            gradients.finish();
            double norm = Math.sqrt(3 * 4.5 * 4.5 + 1.75 * fine * 1.75 * fine);
            assertThat(gradients.clip(1)).isCloseTo(norm, within(1e-14));
            if (site.rank() == 0 || !sharded) {
              assertThat(site.fetch(doubles).segment().get(JAVA_DOUBLE_UNALIGNED, 0))
                  .isCloseTo(1.75 * fine / norm, within(1e-15));
              assertThat(site.read(gradients.of(2))[0])
                  .isCloseTo((float) (4.5 / norm), within(1e-3f));
            }
          }
          assertThatThrownBy(site.gradients(site.rank() == 0 ? FLOAT32 : FLOAT64).add(1)::build)
              .isInstanceOf(MismatchException.class)
              .hasMessageContaining("FLOAT64");
          assertThatIllegalArgumentException()
              .isThrownBy(site.gradients(FLOAT32).add(1, DataType.INT32)::build);
        });
  }

  @Test
  void aHookReplacesTheReductionOfWeightedGradients() {
    place.run(
        "ab",
        site -> {
          List<Integer> indices = new ArrayList<>();
          BucketHook largest =
              (calls, bucket, index) -> {
                indices.add(index);
                calls.allReduce(bucket, ReduceOp.MAX);
              };
          try (Gradients gradients =
              site.gradients(FLOAT32).bucketBytes(4).add(1).add(site.of(0)).hook(largest).build()) {
            for (int step = 0; step < 2; step++) {
              gradients.start(1 + 2L * site.rank());
              markWith(site, gradients, 2, 0, 1);
              gradients.finish();
              assertThat(site.read(gradients.of(1))).containsExactly(3);
            }
          }
          assertThat(indices).containsExactly(0, 1, 0, 1);
        });
  }

  @Test
  void aHookThatThrowsFailsEveryRank() {
    place.run(
        "aab",
        site -> {
          BucketHook broken =
              (calls, bucket, _) -> {
                if (site.rank() == 1) {
                  throw new ArithmeticException("no good");
                }
                calls.allReduce(bucket, ReduceOp.AVG);
              };
          try (Gradients gradients = site.gradients(FLOAT32).add(1).hook(broken).build()) {
            gradients.start(1);
            gradients.markReady(0);
            assertThatThrownBy(
                    () -> {
                      gradients.await(0);
                      gradients.finish();
                    })
                .isInstanceOf(JcclException.class)
                .hasMessageContaining("no good");
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatNoRankUsedCanStayAsItIs(boolean feedsBack) {
    Options options =
        feedsBack ? Options.builder().wireType(BFLOAT16).build() : Options.builder().build();
    place.run(
        "ab",
        site -> {
          Gradients.Builder layout = site.gradients(FLOAT32).add(3).add(site.of(0, 0));
          layout.add(site.of(new float[LARGE])).add(4).options(options).errorFeedback(feedsBack);
          try (Gradients gradients = layout.keepUnused(true).build()) {
            float stale = 7 + site.rank();
            IntStream.range(0, 4).forEach(p -> fill(site, gradients.of(p), stale));
            gradients.start(1);
            if (site.rank() == 1) {
              gradients.markReady(3);
            }
            gradients.finish();
            for (int parameter = 0; parameter < 3; parameter++) {
              assertThat(site.read(gradients.of(parameter))).containsOnly(stale);
              assertThat(gradients.isUsed(parameter)).isFalse();
            }
            assertThat(site.read(gradients.of(3))).containsOnly(4);
          }
        });
  }

  @Test
  void aGradientCanBeAppliedWhileEarlierParametersAreStillComputed() {
    var applied = new CountDownLatch(2);
    place.run(
        "ab",
        site -> {
          try (Gradients gradients = site.gradients(FLOAT32).bucketBytes(4).add(1).add(1).build()) {
            gradients.start(1);
            markWith(site, gradients, 2 * site.rank(), 1);
            assertThatIllegalStateException().isThrownBy(() -> gradients.await(0));
            gradients.await(1);
            assertThat(site.read(gradients.of(1))).containsExactly(1);
            applied.countDown();
            assertThat(applied.await(60, SECONDS)).isTrue();
            assertThat(gradients.finish()).isEqualTo(2);
          }
        });
  }

  private static void markWith(Site site, Gradients gradients, float value, int... parameters) {
    for (int parameter : parameters) {
      fill(site, gradients.of(parameter), value);
      gradients.markReady(parameter);
    }
  }

  private static void fill(Site site, Buffer gradient, float value) {
    float[] values = new float[(int) gradient.count()];
    Arrays.fill(values, value);
    site.write(values, gradient);
  }
}
