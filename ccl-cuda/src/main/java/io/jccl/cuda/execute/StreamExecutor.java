package io.jccl.cuda.execute;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.ReduceLauncher;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.execute.Waiter;
import io.jccl.runtime.route.Route;
import io.jccl.selector.CostModel;
import io.jccl.spi.DeviceNetwork;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a communicator's device calls, on a stream of its own.
 *
 * <p>Whoever releases a blocked stream must need no call of the driver to do so, and UCX makes such
 * calls when it moves device memory. So only a staged call may be {@link Gated}; a direct one is
 * {@link HostWaited}.
 */
public final class StreamExecutor implements DeviceExecutor {
  private final Context context;
  private final boolean gated;
  private final Waiter waiter;
  private final Resources resources = new Resources();
  private final Stream stream;
  private final Stream defaultStream;
  private final Event handover;
  private final ProgressCounters counters;
  private final DevicePlan.Memory memory;
  private final KernelLauncher launcher;
  private final BatchProxy proxy;
  private volatile boolean running;
  private volatile boolean cancelled;

  private StreamExecutor(Context context, Host host, StagingPool.Maker maker, boolean gated) {
    this.context = context;
    this.gated = gated;
    this.waiter = host.waiter();
    try {
      long bytes = CostModel.deviceBytes(host.bufferBytes());
      StagingPool pool = maker.make(bytes, resources);
      var scratch = resources.add(new DeviceMemory(context, bytes), DeviceMemory::close);
      var words =
          resources.add(new PinnedMemory(context, ProgressCounters.BYTES), PinnedMemory::close);
      ReduceLauncher reducer = resources.add(ReduceLauncher.open(context), ReduceLauncher::close);
      this.handover = resources.add(Event.create(context), Event::close);
      this.defaultStream = Stream.wrap(context, 0);
      this.stream = resources.add(Stream.create(context), Stream::close);
      resources.add(stream, Stream::synchronize);
      this.counters = new ProgressCounters(words);
      this.memory = new DevicePlan.Memory(scratch.address(), pool.address(), bytes);
      this.launcher = new KernelLauncher(stream, reducer, counters);
      this.proxy = new BatchProxy(pool.transport(), counters, waiter, host.links().tally());
      warmUp();
      resources.add(
          new Watchdog(host.threadName(), () -> poll(pool.transport()), host.onFault()),
          Watchdog::stop);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Returns an executor whose messages stay in device memory. */
  public static DeviceExecutor direct(
      Context context, Host host, Function<DeviceNetwork.Range, DeviceNetwork> network) {
    return new StreamExecutor(context, host, StagingPool.onDevice(context, host, network), false);
  }

  /** Returns an executor whose messages go through pinned memory. */
  public static DeviceExecutor staged(Context context, Host host, boolean gated) {
    return new StreamExecutor(context, host, StagingPool.pinned(context, host), gated);
  }

  @Override
  public boolean isGated() {
    return gated;
  }

  @Override
  public DeviceOperation prepare(Call call, Route route, @Nullable DeviceStream given) {
    CallerStream caller = given == null ? null : CallerStream.require(given, context);
    var plan = new DevicePlan(call, route, memory);
    Stream before = caller == null ? defaultStream : caller.stream();
    return gated ? new Gated(plan, before, caller) : new HostWaited(plan, before);
  }

  @Override
  public void close() {
    DriverException.ignoring(resources::close);
  }

  /** The driver loads its own kernels on first use, and waits for every stream to do so. */
  private void warmUp() {
    stream.copy(
        memory.scratch() + ProgressCounters.BYTES, memory.scratch(), ProgressCounters.BYTES);
    stream.copy(memory.slots(), memory.scratch(), ProgressCounters.BYTES);
    stream.copy(memory.scratch(), memory.slots(), ProgressCounters.BYTES);
    counters.enqueuePacked(stream, 0);
    if (gated) {
      counters.enqueueGate(stream, 0);
    }
    stream.synchronize();
  }

  private void poll(SlotTransport transport) {
    if (running) {
      boolean _ = stream.isIdle();
    } else if (!cancelled) {
      transport.tidy();
    }
  }

  /** A call whose issuer enqueues all of it at once, behind gates that the driver opens. */
  private final class Gated implements DeviceOperation {
    private final DevicePlan plan;
    private final Stream before;
    private final @Nullable CallerStream caller;

    Gated(DevicePlan plan, Stream before, @Nullable CallerStream caller) {
      this.plan = plan;
      this.before = before;
      this.caller = caller;
    }

    @Override
    public void launch(Request request) {
      before.record(handover);
      stream.waitFor(handover);
      for (long i = 0; i < plan.batches() && !cancelled; i++) {
        launcher.enqueue(
            plan.batch(i), plan.precision(), count -> counters.enqueueGate(stream, count));
      }
      if (caller != null) {
        caller.follow(StreamExecutor.this, request);
        stream.record(handover);
        before.waitFor(handover);
      }
    }

    @Override
    public void run(long fingerprint) {
      running = true;
      for (long i = 0; i < plan.batches(); i++) {
        proxy.begin(plan.batch(i), fingerprint);
        proxy.finish();
      }
      running = false;
    }

    @Override
    public void cancel() {
      cancelled = true;
      proxy.openGates();
    }
  }

  /** A call whose driver enqueues each step once it can run, and so blocks no stream. */
  private final class HostWaited implements DeviceOperation {
    private final DevicePlan plan;
    private final Event inputsReady = Event.create(context);

    HostWaited(DevicePlan plan, Stream before) {
      this.plan = plan;
      before.record(inputsReady);
    }

    @Override
    public void launch(Request request) {}

    @Override
    public void run(long fingerprint) {
      while (!inputsReady.isDone()) {
        waiter.idle(Waiter.NOBODY);
      }
      waiter.reset();
      inputsReady.close();
      running = true;
      for (long i = 0; i < plan.batches(); i++) {
        Batch batch = plan.batch(i);
        proxy.begin(batch, fingerprint);
        launcher.enqueue(batch, plan.precision(), proxy::awaitArrival);
        proxy.finish();
      }
      running = false;
    }

    @Override
    public void cancel() {
      cancelled = true;
      DriverException.ignoring(inputsReady::close);
      // What is enqueued waits for nobody, and must be through before the buffers go back.
      DriverException.ignoring(stream::synchronize);
    }
  }
}
