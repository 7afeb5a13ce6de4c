package io.jccl.cuda.interpreter;

import static java.util.Objects.requireNonNull;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.RegisteredMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.execute.Watchdog;
import io.jccl.cuda.interpreter.Interpreter.Launch;
import io.jccl.cuda.kernel.Ptx;
import io.jccl.cuda.peer.PeerMemory;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.control.LaunchLog;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.device.DeviceExecutor;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.selector.CostModel;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs each of a communicator's device calls as one kernel, on the caller's stream. The issuer
 * launches it and never waits for a peer. The driver only watches the status page, so that the call
 * keeps its place in the order and its deadline.
 */
public final class KernelExecutor implements DeviceExecutor {
  /** Only the driver can tell a GPU that has faulted from one that has not reached a kernel yet. */
  private static final long SILENCE_NANOS = 500_000_000;

  private final Context context;
  private final Host host;
  private final Resources resources;
  private final PeerMemory peerMemory;
  private final boolean sharesContext;
  private final StatusPage page = new StatusPage();
  private final KernelMonitor monitor;
  private final Runnable replayCheck;
  private final Stream defaultStream;
  private final Stream ownStream;
  private final Event handover;
  private final Interpreter interpreter;
  private final Tables tables;
  private final LongTables longTables;
  private final LaunchOrder order;
  private final @Nullable Proxy proxy;
  private final Watchdog watchdog;
  private volatile boolean running;
  private long lastSigns;
  private long silentSince;

  /** The FIFOs that the ranks have made together; {@code remote} is null on a single node. */
  private record Fifos(FifoLayout layout, NodeFifos local, @Nullable ProxyFifos remote) {}

  private KernelExecutor(
      Context context,
      Host host,
      DeviceGroup group,
      Fifos fifos,
      boolean sharesContext,
      Resources resources) {
    this.context = context;
    this.host = host;
    this.resources = resources;
    this.peerMemory = fifos.local.peerMemory();
    this.sharesContext = sharesContext;
    int rank = group.rank();
    this.monitor = new KernelMonitor(page, fifos.layout.channels(), host);
    this.replayCheck = monitor::checkReplays;
    this.defaultStream = Stream.wrap(context, 0);
    this.ownStream = resources.add(Stream.create(context), Stream::close);
    this.handover = resources.add(Event.create(context), Event::close);
    this.order = new LaunchOrder(context, resources);
    this.longTables =
        new LongTables(
            resources.add(
                new PinnedMemory(context, LongTables.bytesFor(group.size())), PinnedMemory::close));
    var status =
        resources.add(new RegisteredMemory(context, page.segment()), RegisteredMemory::close);
    fifos.local.clear(ownStream);
    KernelMemory.Ends ends =
        (peer, sends, channel) ->
            group.nodeOf(peer) == group.nodeOf(rank)
                ? fifos.local.between(sends ? rank : peer, sends ? peer : rank, channel)
                : requireNonNull(fifos.remote).end(peer, sends, channel);
    long budget = CostModel.deviceBytes(host.bufferBytes());
    var memory =
        KernelMemory.create(ownStream, fifos.layout, rank, group.size(), ends, budget, resources);
    this.interpreter =
        new Interpreter(
            Ptx.load(context, "interpreter.ptx", resources),
            memory,
            status.deviceAddress(),
            group.size());
    interpreter.warmUp(ownStream);
    Proxy started =
        fifos.remote == null
            ? null
            : new Proxy(context, host, fifos.remote, group.neighboursOf(rank).size() + 1);
    this.proxy = started;
    this.tables =
        new Tables(
            fifos.layout,
            memory.scratchBytes(),
            peer -> {
              if (group.nodeOf(peer) != group.nodeOf(rank)) {
                requireNonNull(started).connect(peer);
              }
            });
    this.watchdog = new Watchdog(host, this::askAfterSilence);
  }

  /** Does {@link Accelerator#kernel}. */
  public static KernelExecutor open(
      Context context, Host host, DeviceGroup group, int blocks, boolean sharesContext) {
    int[] nodes = IntStream.range(0, group.size()).map(group::nodeOf).toArray();
    var layout = FifoLayout.of(nodes, CostModel.deviceBytes(host.bufferBytes()), blocks);
    var resources = new Resources();
    var made = new AtomicReference<@Nullable KernelExecutor>();
    try {
      var local = new NodeFifos(context, group, layout, resources);
      var remote =
          group.remoteRanks().isEmpty() ? null : new ProxyFifos(context, group, layout, resources);
      var fifos = new Fifos(layout, local, remote);
      group.doEverywhere(
          () ->
              made.set(new KernelExecutor(context, host, group, fifos, sharesContext, resources)));
      group.log(
          "Kernels have up to %s channels, with slots of %s bytes."
              .formatted(layout.channels(), layout.slotBytes()));
      return requireNonNull(made.get());
    } catch (RuntimeException e) {
      Optional.ofNullable(made.get()).ifPresent(KernelExecutor::stopThreads);
      Releases.defer(resources::close);
      throw e;
    }
  }

  /** Returns what throws if a replay has failed since it last did. */
  public Runnable replayCheck() {
    return replayCheck;
  }

  @Override
  public boolean usesPeerAccess() {
    return peerMemory.isMapped();
  }

  @Override
  public DeviceOperation prepare(
      Call call, CallPlan plan, @Nullable DeviceStream given, boolean blocking) {
    CallerStream caller = given == null ? null : CallerStream.require(given, context);
    boolean captured = caller != null && caller.stream().isCapturing();
    if (captured && !blocking) {
      throw new IllegalArgumentException(
          "the stream is being captured, and a captured call has no request. Leave out async()");
    }
    OperationTable table = tables.of(call, plan);
    long longTable = 0;
    if (!Interpreter.fitsInline(table)) {
      longTable = captured ? longTables.forGraph(table) : longTables.forEagerCall(table);
    }
    // A call that hands its buffers back when it fails must not touch them if it starts after that.
    int flags = captured ? Interpreter.CAPTURED : 0;
    if (!blocking || caller == null || isShared(caller.stream())) {
      flags |= Interpreter.CHECKS_ABORT;
    }
    var launch =
        new Launch(
            table, longTable, plan.precision(), call.in().address(), call.out().address(), flags);
    return captured
        ? new Captured(launch, requireNonNull(caller), plan.timeoutNanos())
        : new Eager(launch, caller);
  }

  @Override
  public LaunchLog launches() {
    return monitor;
  }

  @Override
  public void supervise() {
    monitor.supervise();
  }

  @Override
  public void finish() {
    // Nobody tells us on which streams graphs are launched. But in a shared context, the work of
    // another rank may be waiting to hear of this close.
    if (monitor.hasCaptures() && !sharesContext) {
      DriverException.ignoring(context::synchronize);
    }
    peerMemory.closeImports(order.lastEager()::synchronize);
    monitor.checkReplays();
  }

  @Override
  public void close() {
    page.abort();
    stopThreads();
    peerMemory.awaitNeighbours();
    Releases.defer(resources::close);
  }

  private void stopThreads() {
    watchdog.stop();
    if (proxy != null) {
      proxy.stop();
    }
  }

  /** Returns whether another rank may have put a kernel on it that waits for this one. */
  private boolean isShared(Stream stream) {
    return sharesContext && stream.isLegacyDefault();
  }

  private void askAfterSilence() {
    long now = System.nanoTime();
    long signs = monitor.signsOfLife();
    if (signs != lastSigns || !(running || monitor.slowReplay().isPresent())) {
      lastSigns = signs;
      silentSince = now;
    } else if (now - silentSince >= SILENCE_NANOS) {
      silentSince = now;
      boolean _ = order.lastEager().isDone();
    }
  }

  /** A call that runs once, now. */
  private final class Eager implements DeviceOperation {
    private final Launch launch;
    private final @Nullable CallerStream caller;
    private final Stream before;
    private final Releases.Hold hold = Releases.hold(context.gpu());
    private volatile long call = Long.MAX_VALUE;
    private boolean cancelled;

    Eager(Launch launch, @Nullable CallerStream caller) {
      this.launch = launch;
      this.caller = caller;
      this.before = caller == null ? defaultStream : caller.stream();
    }

    @Override
    public boolean isOrderedByLaunch() {
      return !isShared(before);
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {
      if (caller != null) {
        caller.follow(KernelExecutor.this, request);
      }
      if (launch.longTable() != 0) {
        longTables.usedBy(request);
      }
      synchronized (this) {
        if (cancelled) {
          return;
        }
        call = sequence;
      }
      Stream stream = isShared(before) ? ownStream : before;
      if (isShared(before)) {
        before.record(handover);
        ownStream.waitFor(handover);
      }
      order.appendEager(stream, () -> interpreter.launch(stream, launch, sequence, fingerprint));
      if (proxy != null) {
        proxy.wake();
      }
    }

    @Override
    public void run(long fingerprint) {
      while (call == Long.MAX_VALUE) {
        host.idleStrategy().idle(IdleStrategy.NOBODY);
      }
      running = true;
      monitor.await(call, launch.table().chunking().channels(), host.idleStrategy());
      running = false;
      hold.end();
      launch.table().addTo(host.links().traffic());
    }

    @Override
    public void cancel() {
      synchronized (this) {
        cancelled = true;
      }
      if (call != Long.MAX_VALUE) {
        monitor.cancel(call, launch.table().chunking().channels());
      }
      running = false;
      hold.end();
    }
  }

  /** A call that goes into a graph. It ends at once on the host. */
  private final class Captured implements DeviceOperation {
    private final Launch launch;
    private final CallerStream caller;
    private final long timeoutNanos;

    Captured(Launch launch, CallerStream caller, long timeoutNanos) {
      this.launch = launch;
      this.caller = caller;
      this.timeoutNanos = timeoutNanos;
    }

    @Override
    public boolean isOrderedByLaunch() {
      return true;
    }

    @Override
    public boolean isCaptured() {
      return true;
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {
      monitor.noteCapture(sequence, timeoutNanos);
      caller.followReplays(replayCheck);
      Stream stream = caller.stream();
      order.appendCaptured(stream, () -> interpreter.launch(stream, launch, sequence, fingerprint));
    }

    @Override
    public void run(long fingerprint) {}

    @Override
    public void cancel() {}
  }
}
