package io.jccl.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.train.GradientLayout.Parameter;
import java.lang.foreign.Arena;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class TiedGradientsTest {
  @Test
  void theSameRangeOfTheSameMemoryGoesToItsFirstParameter() {
    float[] array = new float[8];
    Buffer offHeap = Buffer.of(Arena.ofAuto().allocate(32), DataType.FLOAT32);
    assertThat(
            owners(
                offHeap.slice(4, 4),
                Buffer.of(array),
                Buffer.of(new float[8]),
                offHeap.slice(0, 4),
                Buffer.of(array),
                offHeap.slice(4, 4),
                Buffer.of(array).slice(2, 0),
                Buffer.of(array)))
        .containsExactly(0, 1, 2, 3, 1, 0, 6, 1);
  }

  @Test
  void anyOtherOverlapIsRefused() {
    Buffer all = Buffer.of(new float[8]);
    for (Buffer other : List.of(all, all.slice(2, 3), all.slice(3, 1), all.slice(5, 3))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> owners(all.slice(2, 4), other))
          .withMessageContaining("overlap");
    }
  }

  private static int[] owners(Buffer... gradients) {
    return TiedGradients.owners(
        Arrays.stream(gradients)
            .map(memory -> new Parameter(memory.count(), memory.type(), memory))
            .toList(),
        _ -> 0);
  }
}
