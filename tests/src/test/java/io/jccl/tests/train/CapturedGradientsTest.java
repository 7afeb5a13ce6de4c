package io.jccl.tests.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Determinism;
import io.jccl.DeviceGraph;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.train.Gradients;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whole steps in a graph. */
@Tag("gpu")
class CapturedGradientsTest {
  private static final int[] COUNTS = {700, 3, 5000, 40};

  /** Its backward pass makes each gradient a batch plus the weight. The second is not used. */
  private record Model(Site site, Gradients gradients, List<Buffer> weights, Buffer batch) {
    static Model of(Site site, boolean compresses) {
      Options.Builder options = Options.builder().determinism(Determinism.STRICT);
      Gradients.Builder builder =
          site.gradients(FLOAT32)
              .bucketBytes(1000)
              .errorFeedback(compresses)
              .options((compresses ? options.wireType(BFLOAT16) : options).build());
      builder.add(COUNTS[0]).add(COUNTS[1]).add(COUNTS[2]).add(site.junk(FLOAT32, COUNTS[3]));
      List<Buffer> weights = Arrays.stream(COUNTS).mapToObj(n -> site.of(new float[n])).toList();
      return new Model(site, builder.build(), weights, site.of(new float[COUNTS[2]]));
    }

    void step() {
      gradients.clear();
      gradients.start(site.rank() + 1);
      for (int p : new int[] {2, 3, 0}) {
        site.local().add(batch.slice(0, COUNTS[p]), 1, gradients.of(p));
        site.local().add(weights.get(p), 1, gradients.of(p));
        gradients.markReady(p);
      }
      assertThat(gradients.finish()).isEqualTo(site.size() * (site.size() + 1) / 2);
      for (int p = 0; p < COUNTS.length; p++) {
        site.local().add(gradients.of(p), -0.1f, weights.get(p));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"aa, false", "aab, true"})
  void replaysAndEagerStepsGiveTheWeightsOfTheHost(String layout, boolean compresses) {
    Place.KERNEL.run(
        layout,
        site -> {
          Model onGpu = Model.of(site, compresses);
          Model onHost = Model.of(new Site(site.comm(), null), compresses);
          DeviceGraph graph = site.stream().capture(onGpu::step);
          assertThat(onGpu.gradients.isUsed(1)).isFalse();
          var random = new Random(site.rank());
          for (int step = 0; step < 5; step++) {
            float[] batch = Site.gaussians(random, COUNTS[2]);
            site.write(batch, onGpu.batch);
            onHost.site.write(batch, onHost.batch);
            if (step == 2) {
              onGpu.step();
            } else {
              graph.launch(site.stream());
            }
            onHost.step();
          }
          for (int p = 0; p < COUNTS.length; p++) {
            assertThat(site.read(onGpu.weights.get(p)))
                .isEqualTo(onHost.site.read(onHost.weights.get(p)));
          }
          onGpu.gradients.close();
          onHost.gradients.close();
        });
  }

  @Test
  void aReplayFailsWithTheCommunicator() {
    Place.KERNEL.run(
        "aa",
        site -> {
          Model model = Model.of(site, false);
          DeviceGraph graph = site.stream().capture(model::step);
          site.comm().barrier();
          if (site.rank() == 0) {
            graph.launch(site.stream());
            assertThatThrownBy(site.stream()::synchronize)
                .isInstanceOf(RankFailedException.class)
                .hasMessageContaining("enough");
          } else {
            site.comm().abort("enough");
          }
          assertThatThrownBy(site.comm()::barrier).isInstanceOf(RankFailedException.class);
          model.gradients.close();
        });
  }
}
