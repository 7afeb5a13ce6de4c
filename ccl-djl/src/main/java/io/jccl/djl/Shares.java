package io.jccl.djl;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Divides the batches of one process among ranks. */
final class Shares {
  private Shares() {}

  /**
   * One rank's part of a batch.
   *
   * @param done the samples of all ranks, up to the end of the batch
   */
  record Share(List<Long> indices, long done) {}

  /**
   * Returns a rank's share of each batch after some samples. Only the last batch can leave a rank
   * without one, since an earlier one that is too short goes with the next.
   *
   * @param order the samples' indices
   * @param ends where in the order each batch ends
   */
  static List<Share> of(long[] order, int[] ends, long done, int rank, int ranks) {
    List<Share> shares = new ArrayList<>();
    int start = (int) Math.min(done, order.length);
    int longest = 0;
    for (int i = 0; i < ends.length; i++) {
      longest = Math.max(longest, ends[i] - (i == 0 ? 0 : ends[i - 1]));
      int length = ends[i] - start;
      boolean isLast = i == ends.length - 1;
      if (length >= ranks || (isLast && length > 0)) {
        // BatchNorm refuses a single sample, so a short last batch goes to fewer ranks.
        int takers =
            isLast && length < longest ? Math.clamp(length / 2, 1, ranks) : Math.min(length, ranks);
        if (rank < takers) {
          int from = start + (int) Math.ceilDiv((long) length * rank, takers);
          int to = start + (int) Math.ceilDiv((long) length * (rank + 1), takers);
          shares.add(new Share(Arrays.stream(order, from, to).boxed().toList(), ends[i]));
        }
        start = ends[i];
      }
    }
    return shares;
  }
}
