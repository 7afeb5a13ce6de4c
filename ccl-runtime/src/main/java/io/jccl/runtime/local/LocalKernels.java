package io.jccl.runtime.local;

import io.jccl.spi.HostBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Does {@link io.jccl.LocalOperations} in one place, with checked arguments. On a device it gets
 * the buffers' {@link io.jccl.spi.DeviceBuffer#extent extents}.
 */
public interface LocalKernels {
  void clear(HostBuffer data);

  void copy(HostBuffer from, HostBuffer to);

  /** Sets {@code to = factor * from}, or adds that to it. */
  void blend(HostBuffer from, float factor, boolean adds, HostBuffer to);

  void scaleDoubles(HostBuffer data, double factor);

  double sumOfSquares(HostBuffer data);

  void clearUnlessFinite(HostBuffer floats, HostBuffer flag);

  void copyRows(long rowBytes, HostBuffer from, int[] fromRows, HostBuffer to, int[] toRows);

  void sumRows(
      long width,
      HostBuffer from,
      int[] rows,
      int terms,
      @Nullable HostBuffer weights,
      HostBuffer to);

  void dotRows(long width, HostBuffer a, HostBuffer b, HostBuffer to);
}
