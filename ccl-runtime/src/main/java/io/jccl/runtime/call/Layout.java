package io.jccl.runtime.call;

import static io.jccl.runtime.call.Call.refusal;

import io.jccl.algorithms.schedule.Geometry.Parts;
import io.jccl.spi.HostBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A checked copy of the counts and offsets of one buffer in a V form. It can be refilled. */
final class Layout {
  private final long[] counts;
  private final long[] offsets;
  private final Parts parts;
  private long total;

  Layout(int size) {
    this.counts = new long[size];
    this.offsets = new long[size];
    this.parts = new Parts(counts, offsets);
  }

  /**
   * Copies and checks the caller's arrays.
   *
   * @param name how the caller knows the buffer
   */
  void fill(
      long @Nullable [] givenCounts,
      long @Nullable [] givenOffsets,
      HostBuffer buffer,
      String name) {
    copy(givenCounts, counts, "counts", name);
    if (givenOffsets != null) {
      copy(givenOffsets, offsets, "offsets", name);
    }
    total = 0;
    for (int rank = 0; rank < counts.length; rank++) {
      if (givenOffsets == null) {
        offsets[rank] = total;
      }
      if (counts[rank] < 0 || offsets[rank] < 0 || counts[rank] > buffer.count() - offsets[rank]) {
        throw refusal(
            "rank %s's block, with count %s and offset %s, is not inside %s, which has %s",
            rank, counts[rank], offsets[rank], name, buffer);
      }
      total += counts[rank];
    }
  }

  /** Describes a rank that knows only of its own block. */
  void fillOwn(int rank, long count) {
    Arrays.fill(counts, 0);
    counts[rank] = count;
    total = count;
  }

  /** Refuses an output in which two blocks would be written to the same place. */
  void requireDisjoint() {
    long end = 0;
    for (int rank = 0; rank < counts.length; rank++) {
      if (counts[rank] > 0) {
        if (offsets[rank] < end) {
          requireDisjointInAnyOrder();
          return;
        }
        end = offsets[rank] + counts[rank];
      }
    }
  }

  long count(int rank) {
    return counts[rank];
  }

  long offset(int rank) {
    return offsets[rank];
  }

  long total() {
    return total;
  }

  long hashOfCounts() {
    long hash = 0;
    for (long count : counts) {
      hash = Signature.mix(hash, count);
    }
    return hash;
  }

  Parts parts() {
    return parts;
  }

  private void requireDisjointInAnyOrder() {
    List<Integer> byOffset =
        IntStream.range(0, counts.length)
            .filter(rank -> counts[rank] > 0)
            .boxed()
            .sorted(Comparator.comparingLong(rank -> offsets[rank]))
            .toList();
    for (int i = 1; i < byOffset.size(); i++) {
      int first = byOffset.get(i - 1);
      int second = byOffset.get(i);
      if (offsets[first] + counts[first] > offsets[second]) {
        throw refusal("the blocks of ranks %s and %s overlap in the output", first, second);
      }
    }
  }

  private static void copy(long @Nullable [] from, long[] to, String what, String name) {
    if (from == null) {
      throw refusal("the %s of %s are null", what, name);
    }
    if (from.length != to.length) {
      throw refusal("there are %s %s for %s, but %s ranks", from.length, what, name, to.length);
    }
    System.arraycopy(from, 0, to, 0, to.length);
  }
}
