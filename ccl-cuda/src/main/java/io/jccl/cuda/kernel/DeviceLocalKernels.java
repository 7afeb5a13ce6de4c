package io.jccl.cuda.kernel;

import static io.jccl.cuda.kernel.FloatTypes.LANES;
import static io.jccl.cuda.kernel.RowKernels.WORKSPACE_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import io.jccl.cuda.driver.Stream;
import io.jccl.runtime.local.LocalKernels;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Local operations on a stream. Those that need the workspace go in as many launches as it takes.
 *
 * @param waits whether an operation returns only with its result
 */
public record DeviceLocalKernels(RowKernels kernels, Stream stream, boolean waits)
    implements LocalKernels {
  private static final int NUMBERS = WORKSPACE_BYTES / Integer.BYTES;
  private static final int PARTS_OF_A_ROW = 32;

  /** A sum of squares is formed by the square of this many threads, then this many, then one. */
  private static final int FAN_IN = 256;

  @Override
  public void clear(HostBuffer data) {
    stream.fill(data.address(), (byte) 0, data.segment().byteSize());
    end();
  }

  @Override
  public void copy(HostBuffer from, HostBuffer to) {
    stream.copy(to.address(), from.address(), to.segment().byteSize());
    end();
  }

  @Override
  public void blend(HostBuffer from, float factor, boolean adds, HostBuffer to) {
    long bits = Float.floatToRawIntBits(factor);
    kernels.launch(
        stream,
        "blend",
        packs(to.count()),
        from.address(),
        typeOf(from),
        to.address(),
        typeOf(to),
        to.count(),
        bits,
        adds ? 1 : 0);
    end();
  }

  @Override
  public void scaleDoubles(HostBuffer data, double factor) {
    long bits = Double.doubleToRawLongBits(factor);
    kernels.launch(stream, "scale_doubles", data.count(), data.address(), data.count(), bits);
    end();
  }

  @Override
  public double sumOfSquares(HostBuffer data) {
    int fanIn = Math.clamp((long) Math.sqrt((double) packs(data.count())), 1, FAN_IN);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = arena.allocate(JAVA_DOUBLE);
      kernels.withWorkspace(
          stream,
          parts -> {
            long sums = parts + WORKSPACE_BYTES / 2;
            squareParts(data, (long) fanIn * fanIn, parts);
            kernels.launch(stream, "sum_parts", fanIn, parts, fanIn, fanIn, 0, sums);
            kernels.launch(stream, "sum_parts", 1, sums, 1, fanIn, 0, parts);
            stream.copy(result.address(), parts, Double.BYTES);
          });
      stream.synchronize();
      return result.get(JAVA_DOUBLE, 0);
    }
  }

  @Override
  public void clearUnlessFinite(HostBuffer floats, HostBuffer flag) {
    stream.fill(flag.address(), (byte) 0, Integer.BYTES);
    for (String kernel : List.of("flag_unless_finite", "clear_if_flagged")) {
      kernels.launch(
          stream, kernel, floats.count(), floats.address(), floats.count(), flag.address());
    }
    end();
  }

  @Override
  public void copyRows(
      long rowBytes, HostBuffer from, int[] fromRows, HostBuffer to, int[] toRows) {
    int[] pairs = new int[2 * Math.min(NUMBERS / 2, toRows.length)];
    for (int first = 0; first < toRows.length; first += NUMBERS / 2) {
      int rows = Math.min(NUMBERS / 2, toRows.length - first);
      for (int i = 0; i < rows; i++) {
        pairs[2 * i] = fromRows[first + i];
        pairs[2 * i + 1] = toRows[first + i];
      }
      kernels.withNumbers(
          stream,
          pairs,
          0,
          2 * rows,
          at ->
              kernels.launch(
                  stream,
                  "copy_rows",
                  rows * packs(rowBytes),
                  from.address(),
                  to.address(),
                  at,
                  rows,
                  rowBytes));
    }
    end();
  }

  @Override
  public void sumRows(
      long width,
      HostBuffer from,
      int[] sources,
      int terms,
      @Nullable HostBuffer weights,
      HostBuffer to) {
    if (terms > NUMBERS) {
      throw new IllegalArgumentException("On a GPU a sum has at most " + NUMBERS + " terms.");
    }
    int stride = NUMBERS / terms * terms;
    for (int first = 0; first < sources.length; first += stride) {
      int rows = Math.min(stride, sources.length - first) / terms;
      long target = addressOf(to, first / terms * width);
      long factors = weights == null ? 0 : addressOf(weights, first);
      kernels.withNumbers(
          stream,
          sources,
          first,
          rows * terms,
          at ->
              kernels.launch(
                  stream,
                  "sum_rows",
                  rows * packs(width),
                  from.address(),
                  typeOf(from),
                  target,
                  typeOf(to),
                  at,
                  factors,
                  rows,
                  terms,
                  width));
    }
    end();
  }

  @Override
  public void dotRows(long width, HostBuffer a, HostBuffer b, HostBuffer to) {
    long partsEach = Math.min(PARTS_OF_A_ROW, packs(width));
    long stride = WORKSPACE_BYTES / Double.BYTES / partsEach;
    kernels.withWorkspace(
        stream,
        parts -> {
          for (long first = 0; first < to.count(); first += stride) {
            long rows = Math.min(stride, to.count() - first);
            dotParts(a, b, first, rows, partsEach, width, parts);
            kernels.launch(
                stream, "sum_parts", rows, parts, rows, partsEach, addressOf(to, first), 0);
          }
        });
    end();
  }

  private void squareParts(HostBuffer data, long count, long parts) {
    if (data.lane() == BuiltInType.FLOAT64) {
      kernels.launch(stream, "square_doubles", count, data.address(), data.count(), parts, count);
    } else {
      dotParts(data, data, 0, 1, count, data.count(), parts);
    }
  }

  private void dotParts(
      HostBuffer a,
      HostBuffer b,
      long firstRow,
      long rows,
      long partsEach,
      long width,
      long parts) {
    long left = addressOf(a, firstRow * width);
    long right = addressOf(b, firstRow * width);
    kernels.launch(
        stream,
        "dot_parts",
        rows * partsEach,
        left,
        typeOf(a),
        right,
        typeOf(b),
        parts,
        rows,
        partsEach,
        width);
  }

  private void end() {
    if (waits) {
      stream.synchronize();
    }
  }

  private static long addressOf(HostBuffer buffer, long element) {
    return buffer.address() + (element << buffer.lane().shift());
  }

  private static long packs(long elements) {
    return Math.ceilDiv(elements, LANES);
  }

  private static int typeOf(HostBuffer buffer) {
    return FloatTypes.numberOf(buffer.lane());
  }
}
