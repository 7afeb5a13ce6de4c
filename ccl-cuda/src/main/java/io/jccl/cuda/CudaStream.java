package io.jccl.cuda;

import io.jccl.Buffer;
import io.jccl.DeviceEvent;
import io.jccl.DeviceGraph;
import io.jccl.Request;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Graph;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link DeviceStream} that a program holds. */
final class CudaStream implements CallerStream {
  /** The driver needs an address, which an array lacks, so that goes through a native piece. */
  private static final long BOUNCE_BYTES = 4 << 20;

  private final Stream stream;
  private final CudaDevice device;
  private final Calls calls;
  private final Runnable destroy;

  /** The calls on one stream, whose failures {@link #synchronize} reports. */
  static final class Calls {
    /** A communicator's last collective call answers for all before it. Guarded by itself. */
    private final Map<Object, Request> last = Collections.synchronizedMap(new LinkedHashMap<>());

    private final Set<Runnable> replayChecks = ConcurrentHashMap.newKeySet();
  }

  CudaStream(Stream stream, CudaDevice device, Calls calls, Runnable destroy) {
    this.stream = stream;
    this.device = device;
    this.calls = calls;
    this.destroy = destroy;
  }

  /** Returns the same stream, but with a close that does nothing. */
  CudaStream alias() {
    return new CudaStream(stream, device, calls, () -> {});
  }

  @Override
  public Stream stream() {
    return stream;
  }

  @Override
  public void follow(Object issuer, Request call) {
    calls.last.put(issuer, call);
  }

  @Override
  public void stopFollowing(Object issuer) {
    calls.last.remove(issuer);
  }

  @Override
  public boolean isCapturing() {
    return stream.isCapturing();
  }

  @Override
  public void followReplays(Runnable check) {
    calls.replayChecks.add(check);
  }

  @Override
  public long handle() {
    return stream.handle();
  }

  @Override
  public void copy(Buffer from, Buffer to) {
    if (!from.type().equals(to.type()) || from.count() != to.count()) {
      throw new IllegalArgumentException("Cannot copy %s to %s.".formatted(from, to));
    }
    if (from instanceof HostBuffer source) {
      exchange(source.segment(), extentOf(to, "The target").address(), true);
    } else if (to instanceof HostBuffer target) {
      exchange(target.segment(), extentOf(from, "The source").address(), false);
    } else {
      HostBuffer source = extentOf(from, "The source");
      HostBuffer target = extentOf(to, "The target");
      if (source.overlaps(target)) {
        throw new IllegalArgumentException("The source and the target overlap.");
      }
      stream.copy(target.address(), source.address(), source.segment().byteSize());
    }
  }

  @Override
  public DeviceEvent record() {
    Event event = Event.create(stream.context());
    var recorded = new CudaEvent(event, device.tracker().add(event::close));
    stream.record(event);
    return recorded;
  }

  @Override
  public void waitFor(DeviceEvent event) {
    if (!(event instanceof CudaEvent ours)) {
      throw new IllegalArgumentException("The event does not come from DeviceStream.record.");
    }
    stream.waitFor(ours.event());
  }

  @Override
  public DeviceGraph capture(Runnable work) {
    Graph graph = Graph.capture(stream, work);
    return new CudaGraph(
        graph, List.copyOf(calls.replayChecks), device.tracker().add(graph::close));
  }

  @Override
  public void synchronize() {
    List<Request> pending;
    synchronized (calls.last) {
      pending = List.copyOf(calls.last.values());
      calls.last.clear();
    }
    // A call's own failure says more than the driver's, and ends in bounded time.
    try {
      pending.forEach(Request::await);
    } catch (RuntimeException failure) {
      DriverException.ignoring(stream::synchronize);
      throw failure;
    }
    stream.synchronize();
    device.replayCheck().run();
    calls.replayChecks.forEach(Runnable::run);
  }

  @Override
  public void close() {
    destroy.run();
  }

  private HostBuffer extentOf(Buffer buffer, String name) {
    return DeviceBuffer.require(buffer, stream.context().gpu().ordinal(), name).extent();
  }

  /** Java copies the host's side, and so checks that its memory is live, and may be written. */
  private void exchange(MemorySegment host, long device, boolean up) {
    synchronize();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bounce = arena.allocate(Math.min(host.byteSize(), BOUNCE_BYTES));
      for (long at = 0; at < host.byteSize(); at += BOUNCE_BYTES) {
        long bytes = Math.min(BOUNCE_BYTES, host.byteSize() - at);
        if (up) {
          MemorySegment.copy(host, at, bounce, 0, bytes);
          stream.copy(device + at, bounce.address(), bytes);
          stream.synchronize();
        } else {
          stream.copy(bounce.address(), device + at, bytes);
          stream.synchronize();
          MemorySegment.copy(bounce, 0, host, at, bytes);
        }
      }
    }
  }
}
