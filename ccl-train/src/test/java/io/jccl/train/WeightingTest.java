package io.jccl.train;

import static io.jccl.DataType.BFLOAT16;
import static io.jccl.DataType.FLOAT16;
import static io.jccl.DataType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.jccl.DataType;
import io.jccl.Options;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WeightingTest {
  private static final Options PLAIN = Options.builder().build();
  private static final Options HALF_WIRE = Options.builder().wireType(FLOAT16).build();

  @Test
  void equalBatchesNeedNoScaling() {
    for (DataType type : List.of(FLOAT32, BFLOAT16, FLOAT16)) {
      assertThat(Weighting.of(type, PLAIN, new long[] {7, 7, 7}, 1)).isEqualTo(new Weighting(1, 1));
    }
  }

  @Test
  void eachRankCountsByItsSamplesAndNoFloat16GrowsBeforeTheEnd() {
    var random = new Random(1);
    for (int round = 0; round < 200; round++) {
      long[] samples = random.longs(random.nextInt(1, 40), 0, 1000).toArray();
      samples[0]++;
      double total = Arrays.stream(samples).sum();
      for (int rank = 0; rank < samples.length; rank++) {
        Weighting narrow = Weighting.of(FLOAT16, PLAIN, samples, rank);
        Weighting wire = Weighting.of(FLOAT32, HALF_WIRE, samples, rank);
        for (Weighting each : List.of(narrow, wire, Weighting.of(FLOAT32, PLAIN, samples, rank))) {
          assertThat(each.before() * each.after() / samples.length)
              .isCloseTo(samples[rank] / total, within(1e-6));
        }
        assertThat(narrow.before()).isLessThanOrEqualTo(1);
        assertThat(wire.before()).isLessThanOrEqualTo(1);
      }
    }
  }
}
