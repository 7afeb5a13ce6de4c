package io.jccl.cuda;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.cuda.driver.Allocation;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Gpu;
import io.jccl.cuda.driver.Nvml;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.execute.StreamExecutor;
import io.jccl.cuda.interpreter.KernelExecutor;
import io.jccl.cuda.kernel.DeviceLocalKernels;
import io.jccl.cuda.kernel.RowKernels;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.local.LocalKernels;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One communicator's use of a GPU. */
final class CudaDevice implements Accelerator {
  private static final long LARGEST = 1L << 46;

  private final Gpu gpu;
  private final Context context;
  private final ResourceTracker tracker = new ResourceTracker();
  private final Map<Long, CudaStream> streams = new ConcurrentHashMap<>();
  private @Nullable RowKernels rowKernels;
  private volatile Runnable replayCheck = () -> {};

  CudaDevice(Gpu gpu) {
    this.gpu = gpu;
    this.context = gpu.retainContext();
    var _ = tracker.add(() -> Releases.defer(context::close));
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
    DeviceMemory memory = Releases.allocating(() -> new DeviceMemory(context, bytes));
    Arena lifetime = Arena.ofShared();
    Runnable free =
        tracker.add(
            () -> {
              lifetime.close();
              Releases.defer(memory::close);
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
    Stream stream = Stream.create(context);
    long handle = stream.handle();
    Runnable destroy =
        tracker.add(
            () -> {
              streams.remove(handle);
              stream.close();
            });
    var made = new CudaStream(stream, this, new CudaStream.Calls(), destroy);
    streams.put(handle, made.alias());
    return made;
  }

  @Override
  public DeviceStream wrapStream(long handle) {
    // A program may well wrap its stream for each call, and views and failures go by identity.
    Stream stream = Stream.wrap(context, handle);
    return streams.computeIfAbsent(
        handle, _ -> new CudaStream(stream, this, new CudaStream.Calls(), () -> {}));
  }

  @Override
  public Properties properties() {
    return new Properties(
        gpu.uuid().toString(),
        gpu.pciBusId(),
        gpu.computeCapability(),
        gpu.multiprocessors(),
        gpu.hasMps(),
        Nvml.linksOf(gpu.pciBusId()));
  }

  @Override
  public boolean isCapturing(DeviceStream given) {
    return given instanceof CallerStream caller
        && caller.stream().isOpen()
        && caller.stream().isCapturing();
  }

  @Override
  public DeviceExecutor kernel(Host host, DeviceGroup group, int blocks, boolean sharesContext) {
    group.doEverywhere(this::rowKernels);
    KernelExecutor executor = KernelExecutor.open(context, host, group, blocks, sharesContext);
    replayCheck = executor.replayCheck();
    return executor;
  }

  @Override
  public DeviceExecutor direct(Host host, DeviceGroup group, boolean provedOnly) {
    return StreamExecutor.direct(context, host, group, provedOnly);
  }

  @Override
  public DeviceExecutor staged(Host host, boolean gated) {
    return StreamExecutor.staged(context, host, gated);
  }

  @Override
  public LocalKernels localKernels(@Nullable DeviceStream given) {
    Stream stream =
        given == null ? Stream.wrap(context, 0) : CallerStream.require(given, context).stream();
    return new DeviceLocalKernels(rowKernels(), stream, given == null);
  }

  ResourceTracker tracker() {
    return tracker;
  }

  /** Returns what throws if a replay of this communicator's calls has failed, on any stream. */
  Runnable replayCheck() {
    return replayCheck;
  }

  @Override
  public void close() {
    tracker.releaseAll();
  }

  @Override
  public String toString() {
    return gpu.toString();
  }

  /** The mode kernel loads them in its set-up, since later a load could wait for a peer. */
  private synchronized RowKernels rowKernels() {
    if (rowKernels == null) {
      var loaded = new RowKernels(context);
      var _ = tracker.add(() -> Releases.defer(loaded::close));
      rowKernels = loaded;
    }
    return rowKernels;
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
      throw new IllegalArgumentException("No buffer has %s x %s.".formatted(count, type));
    }
    return count * type.byteSize();
  }

  @SuppressWarnings("restricted")
  private static MemorySegment extent(long address, long bytes, Arena lifetime) {
    return MemorySegment.ofAddress(address).reinterpret(bytes, lifetime, null);
  }
}
