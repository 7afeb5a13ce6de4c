package io.jccl.runtime.local;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.jccl.runtime.kernel.FloatTile;
import io.jccl.runtime.kernel.NativeKernels;
import io.jccl.runtime.kernel.Tile;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.RowSums;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Local operations on host memory. */
final class HostLocalKernels implements LocalKernels {
  /** A core keeps more of memory's bandwidth busy if it copies several rows by turns. */
  private static final int ROWS_ABREAST = 16;

  /** Each streamed row ends with a fence, which a short one does not repay. */
  private static final int LEAST_STREAMED_ROW = 4096;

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
    var source = new FloatTile(from.lane());
    var target = new FloatTile(to.lane());
    for (long at = 0; at < to.count(); at += FloatTile.LENGTH) {
      int count = lengthOfTile(at, to.count());
      load(source, from, at, count);
      if (adds) {
        load(target, to, at, count);
        target.addScaled(source, factor, count);
      } else {
        target.setScaled(source, factor, count);
      }
      store(target, to, at, count);
    }
  }

  @Override
  public void scaleDoubles(HostBuffer data, double factor) {
    MemorySegment doubles = data.segment();
    for (long i = 0; i < data.count(); i++) {
      doubles.setAtIndex(
          JAVA_DOUBLE_UNALIGNED, i, factor * doubles.getAtIndex(JAVA_DOUBLE_UNALIGNED, i));
    }
  }

  @Override
  public double sumOfSquares(HostBuffer data) {
    if (data.lane() == BuiltInType.FLOAT64) {
      return sumOfDoubleSquares(data);
    }
    var tile = new FloatTile(data.lane());
    double sum = 0;
    for (long at = 0; at < data.count(); at += FloatTile.LENGTH) {
      int count = lengthOfTile(at, data.count());
      load(tile, data, at, count);
      sum += tile.dot(tile, count);
    }
    return sum;
  }

  @Override
  public void clearUnlessFinite(HostBuffer floats, HostBuffer flag) {
    if (!Double.isFinite(sumOfSquares(floats))) {
      clear(floats);
    }
  }

  @Override
  public void copyRows(
      long rowBytes, HostBuffer from, int[] fromRows, HostBuffer to, int[] toRows) {
    boolean streams =
        rowBytes >= LEAST_STREAMED_ROW
            && rowBytes * toRows.length > NativeKernels.MOST_CACHED_BYTES
            && NativeKernels.canStream();
    if (streams) {
      streamRows(rowBytes, from.segment(), fromRows, to.segment(), toRows);
    } else {
      copyRowsAbreast(rowBytes, from, fromRows, to, toRows);
    }
  }

  private static void streamRows(
      long rowBytes, MemorySegment from, int[] fromRows, MemorySegment to, int[] toRows) {
    for (int i = 0; i < toRows.length; i++) {
      if (fromRows[i] < 0) {
        to.asSlice(toRows[i] * rowBytes, rowBytes).fill((byte) 0);
      } else {
        NativeKernels.stream(to, toRows[i] * rowBytes, from, fromRows[i] * rowBytes, rowBytes);
      }
    }
  }

  private static void copyRowsAbreast(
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
    sumRows(width, new HostBuffer[] {from}, new int[rows.length], rows, terms, weights, to);
  }

  /** Does {@link RowSums#sumRows}. */
  void sumRows(
      long width,
      HostBuffer[] from,
      int[] sources,
      int[] rows,
      int terms,
      @Nullable HostBuffer weights,
      HostBuffer to) {
    var source = new FloatTile(from[0].lane());
    var sum = new FloatTile(to.lane());
    for (int first = 0; first < rows.length; first += terms) {
      for (long at = 0; at < width; at += FloatTile.LENGTH) {
        int count = lengthOfTile(at, width);
        boolean isEmpty = true;
        sum.fill(-0f, count); // Adding to it changes no value, not even 0.
        for (int term = first; term < first + terms; term++) {
          if (rows[term] >= 0) {
            HostBuffer buffer = from[sources[term]];
            long offset = (rows[term] * width + at) << buffer.lane().shift();
            sum.addScaled(
                source, weightOf(weights, term), buffer.lane(), buffer.segment(), offset, count);
            isEmpty = false;
          }
        }
        sum.fill(0, isEmpty ? count : 0);
        store(sum, to, first / terms * width + at, count);
      }
    }
  }

  @Override
  public void dotRows(long width, HostBuffer a, HostBuffer b, HostBuffer to) {
    var left = new FloatTile(a.lane());
    var right = new FloatTile(b.lane());
    for (long row = 0; row < to.count(); row++) {
      double sum = 0;
      for (long at = 0; at < width; at += FloatTile.LENGTH) {
        int count = lengthOfTile(at, width);
        load(left, a, row * width + at, count);
        load(right, b, row * width + at, count);
        sum += left.dot(right, count);
      }
      to.segment().setAtIndex(JAVA_FLOAT_UNALIGNED, row, (float) sum);
    }
  }

  private static double sumOfDoubleSquares(HostBuffer data) {
    double sum = 0;
    for (long i = 0; i < data.count(); i++) {
      double value = data.segment().getAtIndex(JAVA_DOUBLE_UNALIGNED, i);
      sum += value * value;
    }
    return sum;
  }

  private static void load(Tile tile, HostBuffer from, long first, int count) {
    tile.load(from.lane(), from.segment(), first << from.lane().shift(), count);
  }

  private static void store(Tile tile, HostBuffer to, long first, int count) {
    tile.store(to.lane(), to.segment(), first << to.lane().shift(), count);
  }

  private static float weightOf(@Nullable HostBuffer weights, int term) {
    return weights == null ? 1 : weights.segment().getAtIndex(JAVA_FLOAT_UNALIGNED, term);
  }

  private static int lengthOfTile(long at, long end) {
    return (int) Math.min(FloatTile.LENGTH, end - at);
  }
}
