package io.jccl.cuda.execute;

import static java.util.Objects.requireNonNull;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.ReduceLauncher;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.transport.IdleStrategy;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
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
  private final IdleStrategy idleStrategy;
  private final Resources resources;
  private final SlotTransport transport;
  private final Watchdog watchdog;
  private final Stream stream;
  private final Stream defaultStream;
  private final Event handover;
  private final ProgressCounters counters;
  private final DevicePlan.Memory memory;
  private final KernelLauncher launcher;
  private final BatchProxy proxy;

  /**
   * The pending calls of that kind. Their steps must be enqueued before those of any later call.
   */
  private final AtomicInteger hostWaited = new AtomicInteger();

  private volatile boolean running;
  private volatile boolean cancelled;

  /** Takes over the resources, which hold the pool. */
  private StreamExecutor(
      Context context, Host host, StagingPool pool, Resources resources, boolean gated) {
    this.context = context;
    this.gated = gated;
    this.idleStrategy = host.idleStrategy();
    this.resources = resources;
    this.transport = pool.transport();
    // cuBLAS loads its kernels for each handle.
    Releases.awaitIdle(context.gpu());
    var scratch = resources.add(new DeviceMemory(context, pool.bytes()), DeviceMemory::close);
    var words =
        resources.add(new PinnedMemory(context, ProgressCounters.BYTES), PinnedMemory::close);
    ReduceLauncher reducer = resources.add(ReduceLauncher.open(context), ReduceLauncher::close);
    this.handover = resources.add(Event.create(context), Event::close);
    this.defaultStream = Stream.wrap(context, 0);
    this.stream = resources.add(Stream.create(context), Stream::close);
    resources.add(stream, Stream::synchronize);
    this.counters = new ProgressCounters(words);
    this.memory = new DevicePlan.Memory(scratch.address(), pool.address(), pool.bytes());
    this.launcher = new KernelLauncher(stream, reducer, counters);
    this.proxy = new BatchProxy(transport, counters, idleStrategy, host.links().traffic());
    warmUp();
    this.watchdog = new Watchdog(host, this::poll);
  }

  /** Does {@link Accelerator#direct}. */
  public static DeviceExecutor direct(
      Context context, Host host, DeviceGroup group, boolean provedOnly) {
    var resources = new Resources();
    var made = new AtomicReference<@Nullable StreamExecutor>();
    try {
      StagingPool pool = StagingPool.onDevice(context, host, group, provedOnly, resources);
      group.doEverywhere(() -> made.set(new StreamExecutor(context, host, pool, resources, false)));
      return requireNonNull(made.get());
    } catch (RuntimeException e) {
      Optional.ofNullable(made.get()).ifPresent(executor -> executor.watchdog.stop());
      Releases.defer(resources::close);
      throw e;
    }
  }

  /** Does {@link Accelerator#staged}. */
  public static DeviceExecutor staged(Context context, Host host, boolean gated) {
    var resources = new Resources();
    try {
      StagingPool pool = StagingPool.pinned(context, host, resources);
      return new StreamExecutor(context, host, pool, resources, gated);
    } catch (RuntimeException e) {
      Releases.defer(resources::close);
      throw e;
    }
  }

  @Override
  public boolean usesPeerAccess() {
    return transport.usesPeerAccess();
  }

  @Override
  public DeviceOperation prepare(
      Call call, CallPlan callPlan, @Nullable DeviceStream given, boolean blocking) {
    CallerStream caller = given == null ? null : CallerStream.require(given, context);
    Stream before = caller == null ? defaultStream : caller.stream();
    if (before.isCapturing()) {
      throw new IllegalArgumentException(
          "the stream is being captured, which only the CUDA mode kernel can serve. See"
              + " JCCL_CUDA_MODE");
    }
    var plan = new DevicePlan(call, callPlan, memory);
    // After an asynchronous call the program may send a message that a peer needs before it joins
    // the call, and whose copy would be stuck behind a gate in the same hardware queue.
    return gated && blocking && hostWaited.get() == 0
        ? new Gated(plan, before, caller)
        : new HostWaited(plan, before);
  }

  @Override
  public void finish() {
    transport.finish();
  }

  @Override
  public void close() {
    watchdog.stop();
    transport.awaitNeighbours();
    Releases.defer(resources::close);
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

  private void poll() {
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
    private final Releases.Hold hold = Releases.hold(context.gpu());

    Gated(DevicePlan plan, Stream before, @Nullable CallerStream caller) {
      this.plan = plan;
      this.before = before;
      this.caller = caller;
    }

    @Override
    public boolean isOrderedByLaunch() {
      return true;
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {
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
      hold.end();
    }

    @Override
    public void cancel() {
      cancelled = true;
      proxy.openGates();
      hold.end();
    }
  }

  /** A call whose driver enqueues each step once it can run, and so blocks no stream. */
  private final class HostWaited implements DeviceOperation {
    private final DevicePlan plan;
    private final Event inputsReady = Event.create(context);

    HostWaited(DevicePlan plan, Stream before) {
      this.plan = plan;
      before.record(inputsReady);
      hostWaited.incrementAndGet();
    }

    @Override
    public boolean isOrderedByLaunch() {
      return false;
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {}

    @Override
    public void run(long fingerprint) {
      while (!inputsReady.isDone()) {
        idleStrategy.idle(IdleStrategy.NOBODY);
      }
      idleStrategy.reset();
      inputsReady.close();
      running = true;
      for (long i = 0; i < plan.batches(); i++) {
        Batch batch = plan.batch(i);
        proxy.begin(batch, fingerprint);
        launcher.enqueue(batch, plan.precision(), proxy::awaitArrival);
        proxy.finish();
      }
      running = false;
      hostWaited.decrementAndGet();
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
