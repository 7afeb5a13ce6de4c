package io.jccl.runtime.p2p;

import io.jccl.DataType;
import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A buffer of any type and place, as the run of bytes that travels. */
public sealed interface Payload permits Payload.OnHost, Payload.OnDevice, KernelPayload {
  /** Returns the buffer or, for one on a device, its extent. */
  HostBuffer buffer();

  default long bytes() {
    return buffer().count() * buffer().packing().bytes();
  }

  /** Copies some of its bytes to host memory. */
  void read(long first, MemorySegment to, long at, long bytes);

  /** Sets some of its bytes from host memory. */
  void write(long first, MemorySegment from, long at, long bytes);

  /** Returns its memory, if the bytes lie there as they travel. */
  @Nullable MemorySegment plain();

  /** Returns whether the work that precedes its call is done. */
  boolean isReady();

  /** Returns whether the present thread may touch it. */
  boolean isAccessible();

  /** A buffer in host memory. */
  record OnHost(HostBuffer buffer) implements Payload {
    @Override
    public void read(long first, MemorySegment to, long at, long bytes) {
      RecordType padded = buffer.padded();
      if (padded == null) {
        Kernels.copy(to, at, buffer.segment(), first, bytes);
      } else {
        padded.pack(buffer.segment(), first, to, at, bytes);
      }
    }

    @Override
    public void write(long first, MemorySegment from, long at, long bytes) {
      RecordType padded = buffer.padded();
      if (padded == null) {
        Kernels.copy(buffer.segment(), first, from, at, bytes);
      } else {
        padded.unpack(buffer.segment(), first, from, at, bytes);
      }
    }

    @Override
    public @Nullable MemorySegment plain() {
      return buffer.padded() == null ? buffer.segment() : null;
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public boolean isAccessible() {
      return !buffer.isConfined() || buffer.segment().isAccessibleBy(Thread.currentThread());
    }
  }

  /** A buffer on a GPU, which is copied on a stream of the library's once an event has passed. */
  final class OnDevice implements Payload {
    private final HostBuffer extent;
    private final DeviceBuffer asBytes;
    private final DeviceStream copier;
    private @Nullable DeviceEvent earlierWork;

    OnDevice(DeviceBuffer buffer, DeviceStream copier, DeviceEvent earlierWork) {
      this.extent = buffer.extent();
      this.asBytes =
          new DeviceBuffer(HostBuffer.viewing(extent.segment(), DataType.INT8), buffer.gpu());
      this.copier = copier;
      this.earlierWork = earlierWork;
    }

    @Override
    public HostBuffer buffer() {
      return extent;
    }

    @Override
    public void read(long first, MemorySegment to, long at, long bytes) {
      copier.copy(asBytes.slice(first, bytes), bytesOf(to, at, bytes));
    }

    @Override
    public void write(long first, MemorySegment from, long at, long bytes) {
      copier.copy(bytesOf(from, at, bytes), asBytes.slice(first, bytes));
    }

    @Override
    public @Nullable MemorySegment plain() {
      return null;
    }

    @Override
    public boolean isReady() {
      if (earlierWork != null && earlierWork.isDone()) {
        earlierWork.close();
        earlierWork = null;
      }
      return earlierWork == null;
    }

    @Override
    public boolean isAccessible() {
      return true;
    }

    private static HostBuffer bytesOf(MemorySegment memory, long at, long bytes) {
      return HostBuffer.viewing(memory.asSlice(at, bytes), DataType.INT8);
    }
  }
}
