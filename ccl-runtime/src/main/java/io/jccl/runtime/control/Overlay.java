package io.jccl.runtime.control;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Who talks to whom among some ranks, of which some are gone. Each rank works it out by itself, and
 * while none is gone the tree's edges are among the neighbours'.
 */
public final class Overlay {
  /** In place of the root's parent. */
  static final int NONE = -1;

  private Overlay() {}

  /**
   * Returns the nearest ranks at or beyond each power of two, in both directions. The nearest of
   * all make a ring, so the graph holds together whoever is gone.
   */
  public static BitSet neighbours(int rank, int size, BitSet gone) {
    var neighbours = new BitSet();
    for (int distance = 1; distance < size; distance *= 2) {
      int ahead = gone.nextClearBit((rank + distance) % size);
      int behind = gone.previousClearBit((rank - distance + size) % size);
      neighbours.set(ahead < size ? ahead : Math.min(gone.nextClearBit(0), rank));
      neighbours.set(behind >= 0 ? behind : Math.max(gone.previousClearBit(size - 1), rank));
    }
    neighbours.clear(rank);
    return neighbours;
  }

  /** Returns the nearest ancestor in the binomial tree or, if all are gone, the lowest rank. */
  static int parent(int rank, BitSet gone) {
    for (int ancestor = rank; ancestor > 0; ) {
      ancestor &= ancestor - 1;
      if (!gone.get(ancestor)) {
        return ancestor;
      }
    }
    return gone.nextClearBit(0) < rank ? gone.nextClearBit(0) : NONE;
  }

  static List<Integer> children(int rank, int size, BitSet gone) {
    boolean isRoot = parent(rank, gone) == NONE;
    int end = isRoot ? size : Math.min(size, rank + Integer.lowestOneBit(rank));
    List<Integer> children = new ArrayList<>();
    for (int other = gone.nextClearBit(rank + 1);
        other < end;
        other = gone.nextClearBit(other + 1)) {
      if (parent(other, gone) == rank) {
        children.add(other);
      }
    }
    return children;
  }
}
