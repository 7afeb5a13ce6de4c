package io.jccl.djl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.djl.Shares.Share;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SharesTest {
  @Test
  void theSharesOfEachStepAreTheNextSamplesAndOnlyTheLastStepLeavesRanksOut() {
    var random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      int ranks = random.nextInt(1, 9);
      int[] ends = random.ints(random.nextInt(1, 8), 1, 30).toArray();
      Arrays.parallelPrefix(ends, Integer::sum);
      long[] order = LongStream.range(0, ends[ends.length - 1]).toArray();
      long done = random.nextInt(order.length + 1);
      List<List<Share>> all =
          IntStream.range(0, ranks).mapToObj(r -> Shares.of(order, ends, done, r, ranks)).toList();
      int steps = all.getFirst().size();
      assertThat(all).allMatch(shares -> shares.size() == steps || shares.size() == steps - 1);
      List<Long> seen = new ArrayList<>();
      for (int step = 0; step < steps; step++) {
        for (List<Share> shares : all) {
          if (step < shares.size()) {
            assertThat(shares.get(step).indices()).isNotEmpty();
            seen.addAll(shares.get(step).indices());
          }
        }
        assertThat(all.getFirst().get(step).done()).isEqualTo(done + seen.size());
      }
      assertThat(seen).isEqualTo(LongStream.range(done, order.length).boxed().toList());
    }
  }

  @Test
  void aShortLastBatchGivesNoRankASingleSample() {
    assertThat(
            IntStream.range(0, 4)
                .mapToObj(r -> Shares.of(new long[13], new int[] {8, 13}, 8, r, 4)))
        .map(shares -> shares.stream().mapToInt(share -> share.indices().size()).sum())
        .containsExactly(3, 2, 0, 0);
  }
}
