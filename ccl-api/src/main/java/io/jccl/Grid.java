package io.jccl;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The ranks of a communicator as a Cartesian grid, in which the last coordinate runs fastest.
 * Immutable. A bad argument is an {@link IllegalArgumentException}.
 */
public final class Grid {
  private final Communicator comm;
  private final int[] extents;
  private final boolean[] periodic;

  private Grid(Communicator comm, int[] extents, boolean[] periodic) {
    this.comm = comm;
    this.extents = extents;
    this.periodic = periodic;
  }

  /** Returns a grid of all ranks with so many along each axis, none of which is periodic. */
  public static Grid of(Communicator comm, int... extents) {
    if (IntStream.of(extents).anyMatch(extent -> extent < 1)
        || IntStream.of(extents).asDoubleStream().reduce(1, (a, b) -> a * b) != comm.size()) {
      throw new IllegalArgumentException(
          "%s ranks do not make a grid of %s.".formatted(comm.size(), Arrays.toString(extents)));
    }
    return new Grid(comm, extents.clone(), new boolean[extents.length]);
  }

  /** Returns a grid whose extents are as near to each other as can be, with the longest first. */
  public static Grid balanced(Communicator comm, int axes) {
    if (axes < 1) {
      throw new IllegalArgumentException("A grid needs an axis, not " + axes + ".");
    }
    int[] extents = new int[axes];
    var _ = factor(comm.size(), comm.size(), extents, 0);
    return of(comm, extents);
  }

  /** Returns this grid with the ends of some axes joined. */
  public Grid periodic(int... axes) {
    boolean[] joined = periodic.clone();
    IntStream.of(axes).forEach(axis -> joined[known(axis)] = true);
    return new Grid(comm, extents, joined);
  }

  /** Returns the communicator. */
  public Communicator communicator() {
    return comm;
  }

  /** Returns the number of ranks along each axis. */
  public int[] extents() {
    return extents.clone();
  }

  /** Returns whether the ends of an axis are joined. */
  public boolean isPeriodic(int axis) {
    return periodic[known(axis)];
  }

  /** Returns this rank's coordinates. */
  public int[] coordinates() {
    return coordinatesOf(comm.rank());
  }

  /** Returns a rank's coordinates. */
  public int[] coordinatesOf(int rank) {
    if (rank < 0 || rank >= comm.size()) {
      throw new IllegalArgumentException("There is no rank %s in %s.".formatted(rank, this));
    }
    int[] coordinates = new int[extents.length];
    int rest = rank;
    for (int axis = extents.length - 1; axis >= 0; axis--) {
      coordinates[axis] = rest % extents[axis];
      rest /= extents[axis];
    }
    return coordinates;
  }

  /** Returns the rank at some coordinates, or {@link Messages#NOBODY} beyond an edge. */
  public int rankAt(int... coordinates) {
    if (coordinates.length != extents.length) {
      throw new IllegalArgumentException(
          "%s is no point in %s.".formatted(Arrays.toString(coordinates), this));
    }
    int rank = 0;
    for (int axis = 0; axis < extents.length; axis++) {
      int wrapped = Math.floorMod(coordinates[axis], extents[axis]);
      if (wrapped != coordinates[axis] && !periodic[axis]) {
        return Messages.NOBODY;
      }
      rank = rank * extents[axis] + wrapped;
    }
    return rank;
  }

  /**
   * Returns the rank so many steps from this one along an axis, or {@link Messages#NOBODY}. To
   * shift data, send to {@code shift(axis, n)} and receive from {@code shift(axis, -n)}.
   */
  public int shift(int axis, int steps) {
    int[] coordinates = coordinates();
    coordinates[known(axis)] += periodic[axis] ? steps % extents[axis] : steps;
    return rankAt(coordinates);
  }

  /**
   * Collectively returns the grid of the ranks that differ from this one only along some axes, such
   * as its row. The caller closes its {@link #communicator}.
   */
  public Grid subGrid(int... axes) {
    int[] kept = IntStream.of(axes).map(this::known).sorted().distinct().toArray();
    int[] corner = coordinates();
    boolean[] joined = new boolean[kept.length];
    for (int i = 0; i < kept.length; i++) {
      corner[kept[i]] = 0;
      joined[i] = periodic[kept[i]];
    }
    return new Grid(
        comm.split(rankAt(corner), comm.rank()).orElseThrow(),
        IntStream.of(kept).map(axis -> extents[axis]).toArray(),
        joined);
  }

  @Override
  public String toString() {
    return "a grid of " + Arrays.toString(extents);
  }

  private int known(int axis) {
    if (axis < 0 || axis >= extents.length) {
      throw new IllegalArgumentException("There is no axis %s in %s.".formatted(axis, this));
    }
    return axis;
  }

  /** Fills in falling factors of a number, each as small as it can be. */
  private static boolean factor(int number, int most, int[] factors, int next) {
    if (next == factors.length) {
      return number == 1;
    }
    for (int factor = 1; factor <= Math.min(number, most); factor++) {
      if (number % factor == 0 && factor(number / factor, factor, factors, next + 1)) {
        factors[next] = factor;
        return true;
      }
    }
    return false;
  }
}
