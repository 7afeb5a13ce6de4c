package io.jccl.cuda.interpreter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.runtime.device.SetupException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FifoLayoutTest {
  private static final long DEFAULT_BUDGET = 100 << 20;
  private static final int H100_BLOCKS = 132;

  @ParameterizedTest
  @CsvSource({"8, 32, 64", "16, 8, 64", "64, 8, 16", "128, 4, 16", "256, 1, 32"})
  void slotsAndThenChannelsShrinkAsRanksAreAdded(int ranks, int channels, int slotKibibytes) {
    assertThat(FifoLayout.of(nodesOfEight(ranks), DEFAULT_BUDGET, H100_BLOCKS))
        .isEqualTo(new FifoLayout(channels, slotKibibytes << 10));
  }

  @Test
  void moreRanksNeedMoreMemoryAndTooManyAreRefused() {
    assertThatThrownBy(() -> FifoLayout.of(nodesOfEight(264), DEFAULT_BUDGET, H100_BLOCKS))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("JCCL_BUFFSIZE");
    assertThat(FifoLayout.of(nodesOfEight(512), 1 << 30, H100_BLOCKS).channels()).isEqualTo(2);
    assertThatThrownBy(() -> FifoLayout.of(nodesOfEight(520), 1 << 30, H100_BLOCKS))
        .hasMessageContaining("at most 512 ranks");
  }

  private static int[] nodesOfEight(int ranks) {
    return IntStream.range(0, ranks).map(rank -> rank / 8).toArray();
  }
}
