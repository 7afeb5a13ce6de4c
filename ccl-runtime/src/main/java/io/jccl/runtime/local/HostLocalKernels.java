package io.jccl.runtime.local;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Local operations on host memory. */
final class HostLocalKernels implements LocalKernels {
  /** A core keeps more of memory's bandwidth busy if it copies several rows by turns. */
  private static final int ROWS_ABREAST = 16;

  private static final int PIECE_BYTES = 256;
  private static final MemorySegment ZEROS = Arena.ofAuto().allocate(PIECE_BYTES);

  @Override
  public void clear(HostBuffer data) {
    data.segment().fill((byte) 0);
  }

  @Override
  public void copy(HostBuffer from, HostBuffer to) {
    to.segment().copyFrom(from.segment());
  }

  @Override
  public void blend(HostBuffer from, float factor, boolean adds, HostBuffer to) {
    var source = new Tile(from);
    var target = new Tile(to);
    for (long at = 0; at < to.count(); at += Tile.LENGTH) {
      int count = lengthOfTile(at, to.count());
      source.load(at, count);
      if (adds) {
        target.load(at, count);
      }
      target.take(source, factor, adds, count);
      target.store(at, count);
    }
  }

  @Override
  public double sumOfSquares(HostBuffer data) {
    var tile = new Tile(data);
    double sum = 0;
    for (long at = 0; at < data.count(); at += Tile.LENGTH) {
      int count = lengthOfTile(at, data.count());
      tile.load(at, count);
      sum += tile.dot(tile, count);
    }
    return sum;
  }

  @Override
  public void copyRows(
      long rowBytes, HostBuffer from, int[] fromRows, HostBuffer to, int[] toRows) {
    for (int first = 0; first < toRows.length; first += ROWS_ABREAST) {
      int end = Math.min(first + ROWS_ABREAST, toRows.length);
      for (long at = 0; at < rowBytes; at += PIECE_BYTES) {
        long bytes = Math.min(PIECE_BYTES, rowBytes - at);
        for (int i = first; i < end; i++) {
          boolean zero = fromRows[i] < 0;
          MemorySegment.copy(
              zero ? ZEROS : from.segment(),
              zero ? 0 : fromRows[i] * rowBytes + at,
              to.segment(),
              toRows[i] * rowBytes + at,
              bytes);
        }
      }
    }
  }

  @Override
  public void sumRows(
      long width,
      HostBuffer from,
      int[] rows,
      int terms,
      @Nullable HostBuffer weights,
      HostBuffer to) {
    var source = new Tile(from);
    var sum = new Tile(to);
    for (int first = 0; first < rows.length; first += terms) {
      for (long at = 0; at < width; at += Tile.LENGTH) {
        int count = lengthOfTile(at, width);
        boolean begun = false;
        for (int term = first; term < first + terms; term++) {
          if (rows[term] >= 0) {
            source.load(rows[term] * width + at, count);
            sum.take(source, weightOf(weights, term), begun, count);
            begun = true;
          }
        }
        Arrays.fill(sum.values, 0, begun ? 0 : count, 0);
        sum.store(first / terms * width + at, count);
      }
    }
  }

  @Override
  public void dotRows(long width, HostBuffer a, HostBuffer b, HostBuffer to) {
    var left = new Tile(a);
    var right = new Tile(b);
    for (long row = 0; row < to.count(); row++) {
      double sum = 0;
      for (long at = 0; at < width; at += Tile.LENGTH) {
        int count = lengthOfTile(at, width);
        left.load(row * width + at, count);
        right.load(row * width + at, count);
        sum += left.dot(right, count);
      }
      to.segment().setAtIndex(JAVA_FLOAT_UNALIGNED, row, (float) sum);
    }
  }

  private static float weightOf(@Nullable HostBuffer weights, int term) {
    return weights == null ? 1 : weights.segment().getAtIndex(JAVA_FLOAT_UNALIGNED, term);
  }

  private static int lengthOfTile(long at, long end) {
    return (int) Math.min(Tile.LENGTH, end - at);
  }
}
