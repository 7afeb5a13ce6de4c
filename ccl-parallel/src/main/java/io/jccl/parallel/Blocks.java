package io.jccl.parallel;

import io.jccl.Grid;

/**
 * How an array is distributed over the ranks of a grid.
 *
 * @param halo how far beyond its block each rank keeps copies
 */
record Blocks(Grid grid, Region whole, int halo) {
  Region of(int rank) {
    int[] place = grid.coordinatesOf(rank);
    int[] ranks = grid.extents();
    return whole.map(
        axis -> cut(axis, place[axis], ranks[axis]),
        axis -> cut(axis, place[axis] + 1, ranks[axis]));
  }

  /** Returns the region that a rank's memory holds. */
  Region withHalo(int rank) {
    Region block = of(rank);
    int width = block.count() == 0 ? 0 : halo;
    return block.map(axis -> block.start(axis) - width, axis -> block.end(axis) + width);
  }

  /** The first blocks take what is left over. */
  private long cut(int axis, int place, int ranks) {
    long extent = whole.extent(axis);
    return extent / ranks * place + Math.min(place, extent % ranks);
  }
}
