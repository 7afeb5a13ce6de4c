package io.jccl.cuda;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.cuda.driver.Allocation;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.Gpu;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.execute.StreamExecutor;
import io.jccl.cuda.kernel.DeviceWorkbench;
import io.jccl.cuda.kernel.RowKernels;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.local.Workbench;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One communicator's hold on a GPU. */
final class CudaDevice implements Accelerator {
  private static final long LARGEST = 1L << 46;

  private final Gpu gpu;
  private final Context context;
  private final ResourceTracker tracker = new ResourceTracker();
  private @Nullable RowKernels rowKernels;

  CudaDevice(Gpu gpu) {
    this.gpu = gpu;
    this.context = gpu.retainContext();
    var _ = tracker.add(context::close);
  }

  @Override
  public int ordinal() {
    return gpu.ordinal();
  }

  @Override
  public String name() {
    return gpu.name();
  }

  @Override
  public Buffer allocate(DataType type, long count) {
    long bytes = bytesOf(type, count);
    var memory = new DeviceMemory(context, bytes);
    Arena lifetime = Arena.ofShared();
    Runnable free =
        tracker.add(
            () -> {
              lifetime.close();
              memory.close();
            });
    try (Stream stream = Stream.create(context)) {
      stream.fill(memory.address(), (byte) 0, bytes);
      stream.synchronize();
    }
    return new DeviceBuffer(
        HostBuffer.owning(extent(memory.address(), bytes, lifetime), type, free), ordinal());
  }

  @Override
  public Buffer wrap(long address, DataType type, long count) {
    long bytes = bytesOf(type, count);
    // Frameworks give an empty tensor the address 0.
    if (count > 0) {
      requireOwn(address, type, bytes);
    }
    return new DeviceBuffer(
        HostBuffer.viewing(extent(address, bytes, Arena.global()), type), ordinal());
  }

  @Override
  public long addressOf(Buffer buffer) {
    return DeviceBuffer.require(buffer, ordinal(), "The buffer").extent().address();
  }

  @Override
  public DeviceStream newStream() {
    return new CudaStream(Stream.create(context), tracker);
  }

  @Override
  public DeviceStream wrapStream(long handle) {
    // It has nothing to free, and a program may well wrap a stream for each call.
    return new CudaStream(Stream.wrap(context, handle), new ResourceTracker());
  }

  @Override
  public String busId() {
    return gpu.pciBusId();
  }

  @Override
  public String uuid() {
    return gpu.uuid().toString();
  }

  @Override
  public boolean isCutOffFrom(String uuid) {
    return Driver.gpus().stream()
        .anyMatch(other -> other.uuid().toString().equals(uuid) && !gpu.canAccess(other));
  }

  @Override
  public DeviceExecutor direct(Host host, Function<DeviceNetwork.Range, DeviceNetwork> network) {
    return StreamExecutor.direct(context, host, network);
  }

  @Override
  public DeviceExecutor staged(Host host, boolean gated) {
    return StreamExecutor.staged(context, host, gated);
  }

  @Override
  public synchronized Workbench workbench(@Nullable DeviceStream given) {
    Stream stream =
        given == null ? Stream.wrap(context, 0) : CallerStream.require(given, context).stream();
    if (rowKernels == null) {
      rowKernels = new RowKernels(context);
      var _ = tracker.add(rowKernels::close);
    }
    return new DeviceWorkbench(rowKernels, stream, given == null);
  }

  @Override
  public void close() {
    tracker.releaseAll();
  }

  @Override
  public String toString() {
    return gpu.toString();
  }

  /** A GPU that meets a bad address faults, and takes all work in the process with it. */
  private void requireOwn(long address, DataType type, long bytes) {
    Allocation found =
        Allocation.at(context, address)
            .filter(allocation -> allocation.kind() != Allocation.Kind.PINNED)
            .orElseThrow(() -> refusal(address, "is not in device memory"));
    if (found.kind() == Allocation.Kind.DEVICE && found.gpu() != ordinal()) {
      throw refusal(address, "is on GPU " + found.gpu() + ", and this is " + gpu);
    }
    if (!found.contains(address, bytes)) {
      throw refusal(address, "is less than " + bytes + " bytes from the end of its allocation");
    }
    if (address % type.byteSize() != 0) {
      throw refusal(address, "is not aligned for " + type);
    }
  }

  private static IllegalArgumentException refusal(long address, String complaint) {
    return new IllegalArgumentException("The address 0x%x %s.".formatted(address, complaint));
  }

  private static long bytesOf(DataType type, long count) {
    if (!(type instanceof BuiltInType)) {
      throw new IllegalArgumentException("The record type " + type + " is for host memory.");
    }
    if (count < 0 || count > LARGEST / type.byteSize()) {
      throw new IllegalArgumentException("No buffer has %d x %s.".formatted(count, type));
    }
    return count * type.byteSize();
  }

  @SuppressWarnings("restricted")
  private static MemorySegment extent(long address, long bytes, Arena lifetime) {
    return MemorySegment.ofAddress(address).reinterpret(bytes, lifetime, null);
  }
}
