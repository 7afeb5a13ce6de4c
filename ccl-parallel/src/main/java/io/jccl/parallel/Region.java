package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;
import static java.util.stream.Collectors.joining;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A range of indices along each axis of an array. In a buffer, a region's elements lie with the
 * last axis running fastest. Immutable.
 */
public final class Region {
  private final long[] starts;
  private final long[] ends;
  private final long count;

  /** Takes elements that lie together in two regions, given by their offsets in each. */
  interface Run<E extends Exception> {
    void accept(long first, long second, long count) throws E;
  }

  private Region(long[] starts, long[] ends) {
    this.starts = starts;
    this.ends = ends;
    require(
        starts.length == ends.length,
        "%s starts do not go with %s ends.",
        starts.length,
        ends.length);
    double product = 1;
    long exact = 1;
    for (int axis = 0; axis < starts.length; axis++) {
      require(starts[axis] <= ends[axis], "The region %s ends before it starts.", this);
      product *= (double) ends[axis] - starts[axis];
      exact *= extent(axis);
    }
    require(product < 0x1p59, "The region %s is too large.", this);
    this.count = exact;
  }

  /** Returns the region from some indices up to, and without, others. */
  public static Region between(long[] starts, long[] ends) {
    return new Region(starts.clone(), ends.clone());
  }

  /** Returns all of an array of some shape. */
  public static Region of(long... shape) {
    return between(new long[shape.length], shape);
  }

  /** Returns the number of axes. */
  public int axes() {
    return starts.length;
  }

  /** Returns the first index along an axis. */
  public long start(int axis) {
    return starts[axis];
  }

  /** Returns the index after the last. */
  public long end(int axis) {
    return ends[axis];
  }

  /** Returns the number of indices along an axis. */
  public long extent(int axis) {
    return ends[axis] - starts[axis];
  }

  /** Returns the number of elements. */
  public long count() {
    return count;
  }

  /**
   * Returns where an element lies in a buffer of this region.
   *
   * @throws IllegalArgumentException if it is not in the region
   */
  public long offsetOf(long... indices) {
    boolean inside = indices.length == axes();
    long offset = 0;
    for (int axis = 0; inside && axis < axes(); axis++) {
      inside = indices[axis] >= starts[axis] && indices[axis] < ends[axis];
      offset = offset * extent(axis) + indices[axis] - starts[axis];
    }
    if (!inside) {
      throw new IllegalArgumentException(Arrays.toString(indices) + " is not in " + this + ".");
    }
    return offset;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Region that
        && Arrays.equals(starts, that.starts)
        && Arrays.equals(ends, that.ends);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(starts) + Arrays.hashCode(ends);
  }

  @Override
  public String toString() {
    return IntStream.range(0, axes())
        .mapToObj(axis -> starts[axis] + ":" + ends[axis])
        .collect(joining(", ", "[", "]"));
  }

  void write(DataOutput out) throws IOException {
    out.writeInt(axes());
    for (int axis = 0; axis < axes(); axis++) {
      out.writeLong(starts[axis]);
      out.writeLong(ends[axis]);
    }
  }

  static Region read(DataInput in) throws IOException {
    long[] starts = new long[in.readInt()];
    long[] ends = new long[starts.length];
    for (int axis = 0; axis < starts.length; axis++) {
      starts[axis] = in.readLong();
      ends[axis] = in.readLong();
    }
    return new Region(starts, ends);
  }

  Region map(IntToLongFunction start, IntToLongFunction end) {
    return new Region(
        IntStream.range(0, axes()).mapToLong(start).toArray(),
        IntStream.range(0, axes()).mapToLong(end).toArray());
  }

  Region shift(long[] by) {
    return map(axis -> starts[axis] + by[axis], axis -> ends[axis] + by[axis]);
  }

  Region intersect(Region other) {
    IntToLongFunction start = axis -> Math.max(starts[axis], other.starts[axis]);
    return map(
        start, axis -> Math.max(start.applyAsLong(axis), Math.min(ends[axis], other.ends[axis])));
  }

  boolean contains(Region other) {
    return other.axes() == axes()
        && IntStream.range(0, axes())
            .allMatch(axis -> other.starts[axis] >= starts[axis] && other.ends[axis] <= ends[axis]);
  }

  /** Goes through this region, which two others contain, in the longest runs that they allow. */
  <E extends Exception> void forEachRun(Region first, Region second, Run<E> run) throws E {
    int outer = axes();
    long length = 1;
    for (boolean whole = true; whole && outer > 0; ) {
      length *= extent(--outer);
      whole = extent(outer) == first.extent(outer) && extent(outer) == second.extent(outer);
    }
    long[] at = starts.clone();
    for (long done = 0; done < count; done += length) {
      run.accept(first.offsetOf(at), second.offsetOf(at), length);
      for (int axis = outer - 1; axis >= 0 && ++at[axis] == ends[axis]; axis--) {
        at[axis] = starts[axis];
      }
    }
  }

  /** Copies this region from the memory of one that contains it to that of another. */
  void copy(Region source, MemorySegment from, Region target, MemorySegment to, int width) {
    forEachRun(
        source,
        target,
        (first, second, length) ->
            MemorySegment.copy(from, first * width, to, second * width, length * width));
  }
}
