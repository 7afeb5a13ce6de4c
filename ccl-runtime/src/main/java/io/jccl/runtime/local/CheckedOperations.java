package io.jccl.runtime.local;

import io.jccl.Buffer;
import io.jccl.LocalOperations;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.OverflowGuard;
import io.jccl.spi.RowSums;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks each operation's arguments, and hands it to the host's or the device's kernels.
 *
 * @param gpu gives the ordinal of this rank's GPU
 * @param deviceOnly whether the view has a stream
 */
public record CheckedOperations(IntSupplier gpu, Supplier<LocalKernels> device, boolean deviceOnly)
    implements LocalOperations, RowSums, OverflowGuard {
  private static final HostLocalKernels HOST = new HostLocalKernels();

  @Override
  public void clear(Buffer data) {
    kernelsFor(data).clear(target(data));
  }

  @Override
  public void copy(Buffer from, Buffer to) {
    HostBuffer source = source(from, to);
    HostBuffer target = target(to);
    require(
        source.lane() == target.lane() && source.count() == target.count(),
        "Cannot copy %s to %s.",
        from,
        to);
    requireApart(source, target);
    kernelsFor(to).copy(source, target);
  }

  @Override
  public void scale(Buffer from, float factor, Buffer to) {
    blend(from, factor, false, to);
  }

  @Override
  public void scale(Buffer data, double factor) {
    if (data.type() == BuiltInType.FLOAT64) {
      kernelsFor(data).scaleDoubles(target(data), factor);
    } else {
      scale(data, (float) factor, data);
    }
  }

  @Override
  public void add(Buffer from, float factor, Buffer to) {
    blend(from, factor, true, to);
  }

  @Override
  public double sumOfSquares(Buffer data) {
    HostBuffer source = source(data, data);
    return kernelsFor(data)
        .sumOfSquares(source.lane() == BuiltInType.FLOAT64 ? source : floats(source));
  }

  @Override
  public void clearUnlessFinite(Buffer floats, Buffer flag) {
    kernelsFor(floats).clearUnlessFinite(target(floats), source(flag, floats));
  }

  @Override
  public void copyRows(long width, Buffer from, int[] fromRows, Buffer to, int[] toRows) {
    HostBuffer source = source(from, to);
    HostBuffer target = target(to);
    require(source.lane() == target.lane(), "Cannot copy rows of %s to %s.", from, to);
    require(
        fromRows.length == toRows.length,
        "There are %s source rows for %s target rows.",
        fromRows.length,
        toRows.length);
    requireApart(source, target);
    kernelsFor(to)
        .copyRows(
            width << source.lane().shift(),
            source,
            rowsOf(source, width, fromRows, -1),
            target,
            rowsOf(target, width, toRows, 0));
  }

  @Override
  public void sumRows(
      long width, Buffer from, int[] rows, int terms, @Nullable Buffer weights, Buffer to) {
    HostBuffer source = floats(source(from, to));
    HostBuffer target = floats(target(to));
    int[] summed = rowsOf(source, width, rows, -1);
    HostBuffer factors = factorsOf(width, summed.length, terms, weights, to);
    if (!isSame(source, target) || !staysInItsRow(summed, terms)) {
      requireApart(source, target);
    }
    kernelsFor(to).sumRows(width, source, summed, terms, factors, target);
  }

  @Override
  public void sumRows(
      long width,
      List<Buffer> from,
      int[] sources,
      int[] rows,
      int terms,
      @Nullable Buffer weights,
      Buffer to) {
    require(!to.isOnDevice(), "%s is not on the host.", to);
    HostBuffer[] buffers =
        from.stream().map(each -> floats(source(each, to))).toArray(HostBuffer[]::new);
    HostBuffer factors = factorsOf(width, rows.length, terms, weights, to);
    HOST.sumRows(width, buffers, sources, rows, terms, factors, floats(target(to)));
  }

  @Override
  public void dotRows(long width, Buffer a, Buffer b, Buffer to) {
    HostBuffer target = target(to);
    requireFloat32s(target, target.count());
    HostBuffer[] sources = {floats(source(a, to)), floats(source(b, to))};
    for (HostBuffer source : sources) {
      requireRows(source, width, target.count());
      requireApart(source, target);
    }
    kernelsFor(to).dotRows(width, sources[0], sources[1], target);
  }

  private void blend(Buffer from, float factor, boolean adds, Buffer to) {
    HostBuffer source = floats(source(from, to));
    HostBuffer target = floats(target(to));
    require(source.count() == target.count(), "The sizes of %s and %s differ.", from, to);
    if (adds || !isSame(source, target)) {
      requireApart(source, target);
    }
    kernelsFor(to).blend(source, factor, adds, target);
  }

  private @Nullable HostBuffer factorsOf(
      long width, int rows, int terms, @Nullable Buffer weights, Buffer to) {
    require(terms > 0 && rows % terms == 0, "%s row numbers do not make sums of %s.", rows, terms);
    requireRows(target(to), width, rows / terms);
    HostBuffer factors = weights == null ? null : source(weights, to);
    if (factors != null) {
      requireFloat32s(factors, rows);
      requireApart(factors, target(to));
    }
    return factors;
  }

  private LocalKernels kernelsFor(Buffer buffer) {
    return buffer.isOnDevice() ? device.get() : HOST;
  }

  /** Returns a buffer's memory, which must be in the same place as another's. */
  private HostBuffer source(Buffer buffer, Buffer other) {
    if (buffer instanceof HostBuffer host && !deviceOnly && !other.isOnDevice()) {
      require(host.isAlive(), "%s has been freed: it, or its arena, is closed.", host);
      require(host.type() instanceof BuiltInType, "The type of %s is not built in.", host);
      return host;
    }
    require(deviceOnly || other.isOnDevice(), "%s and %s are in different places.", buffer, other);
    return DeviceBuffer.require(buffer, gpu.getAsInt(), buffer.toString()).extent();
  }

  private HostBuffer target(Buffer buffer) {
    HostBuffer memory = source(buffer, buffer);
    require(!memory.isReadOnly(), "The target, %s, is read-only.", buffer);
    return memory;
  }

  private static HostBuffer floats(HostBuffer buffer) {
    require(
        buffer.lane().accumulator() == BuiltInType.FLOAT32,
        "Arithmetic is for FLOAT32 and narrower floats, not for %s.",
        buffer.lane());
    return buffer;
  }

  /** Returns a checked copy, which no other thread can change. */
  private static int[] rowsOf(HostBuffer buffer, long width, int[] given, int least) {
    requireRows(buffer, width, 0);
    long there = buffer.count() / width;
    int[] rows = given.clone();
    for (int row : rows) {
      if (row < least || row >= there) {
        throw new IllegalArgumentException(
            "There is no row %s in %s, with rows of %s.".formatted(row, buffer, width));
      }
    }
    return rows;
  }

  private static void requireRows(HostBuffer buffer, long width, long rows) {
    require(width > 0, "A row cannot have %s elements.", width);
    require(buffer.count() / width >= rows, "%s does not hold %s rows of %s.", buffer, rows, width);
  }

  private static void requireFloat32s(HostBuffer buffer, long count) {
    require(
        buffer.lane() == BuiltInType.FLOAT32 && buffer.count() == count,
        "Expected %s x FLOAT32, but found %s.",
        count,
        buffer);
  }

  private static boolean staysInItsRow(int[] rows, int terms) {
    for (int i = 0; i < rows.length; i++) {
      if (rows[i] >= 0 && rows[i] != i / terms) {
        return false;
      }
    }
    return true;
  }

  private static boolean isSame(HostBuffer a, HostBuffer b) {
    return a.address() == b.address() && a.lane() == b.lane();
  }

  private static void requireApart(HostBuffer source, HostBuffer target) {
    require(!source.overlaps(target), "%s overlaps the target.", source);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static void require(boolean condition, String complaint, Object... values) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(values));
    }
  }
}
