package io.jccl.train;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * One rank's part in a combine on the host, in which rows are summed where they lie: its own in the
 * caller's buffer, and its neighbours' in their {@link StagingWindow}. Only other nodes' are sent.
 */
final class NodeCombinePlan {
  final Hop far;
  final Moves rowsToFar;
  final Moves rowsToWindow;

  /** This rank and its neighbours. The source after these is what has come from other nodes. */
  final int[] node;

  /** How many rows each of those has in its window. */
  final int[] staged;

  /** For each slot, its source, and its row there or -1. */
  final int[] sources;

  final int[] rows;

  NodeCombinePlan(Placement placement, RowCounts counts, Slots slots, int rank) {
    int[] neighbours = placement.neighbours(rank);
    IntPredicate isFar = other -> Arrays.binarySearch(neighbours, other) < 0;
    int ranks = placement.ranks();
    node = neighbours;
    far =
        new Hop(
            IntStream.range(0, ranks)
                .map(r -> isFar.test(r) ? counts.between(r, rank) : 0)
                .toArray(),
            IntStream.range(0, ranks)
                .map(r -> isFar.test(r) ? counts.between(rank, r) : 0)
                .toArray());
    rowsToFar = packing(IntStream.range(0, ranks).filter(isFar), counts, rank);
    rowsToWindow = packing(Arrays.stream(node).filter(other -> other != rank), counts, rank);
    staged = Arrays.stream(node).map(holder -> stagedBefore(ranks, holder, counts)).toArray();

    sources = new int[slots.places().length];
    rows = slots.places().clone();
    int place = 0;
    int arrived = 0;
    for (int holder = 0; holder < ranks; holder++) {
      int count = counts.between(rank, holder);
      int[] own = holder == rank ? counts.rowsBetween(rank, rank) : null;
      int first = isFar.test(holder) ? arrived : stagedBefore(rank, holder, counts);
      int source = isFar.test(holder) ? node.length : Arrays.binarySearch(node, holder);
      for (int i = 0; i < count; i++) {
        int slot = slots.lineUp()[place++];
        sources[slot] = source;
        rows[slot] = own == null ? first + i : own[i];
      }
      arrived += far.received()[holder];
    }
  }

  /** Returns how many rows a neighbour's window has for the ranks below a given one. */
  private int stagedBefore(int end, int holder, RowCounts counts) {
    return Arrays.stream(node)
        .filter(other -> other < end && other != holder)
        .map(other -> counts.between(other, holder))
        .sum();
  }

  private static Moves packing(IntStream owners, RowCounts counts, int rank) {
    int[] packed =
        owners.flatMap(owner -> Arrays.stream(counts.rowsBetween(owner, rank))).toArray();
    return new Moves(packed, IntStream.range(0, packed.length).toArray());
  }
}
