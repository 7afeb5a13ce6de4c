package io.jccl.cuda.interpreter;

import static java.util.Objects.requireNonNull;

import io.jccl.DeviceStream;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.RegisteredMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.execute.Watchdog;
import io.jccl.cuda.interpreter.KernelArguments.Addresses;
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
import io.jccl.runtime.device.KernelPath;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.selector.CostModel;
import io.jccl.spi.RoutingKernels;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs each of a communicator's device calls as one kernel, on the caller's stream. */
public final class KernelExecutor implements DeviceExecutor, KernelPath {
  /** Only the driver can tell a GPU that has faulted from one that has not reached a kernel yet. */
  private static final long SILENCE_NANOS = 500_000_000;

  private final Context context;
  private final Resources resources;
  private final PeerMemory peerMemory;
  private final boolean sharesContext;
  private final StatusPage page = new StatusPage();
  private final KernelMonitor monitor;
  private final KernelSite site;
  private final Interpreter interpreter;
  private final Tables tables;
  private final AllToAllLauncher allToAll;
  private final MessageLauncher messages;
  private final @Nullable Proxy proxy;
  private final Watchdog watchdog;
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
    this.resources = resources;
    this.peerMemory = fifos.local.peerMemory();
    this.sharesContext = sharesContext;
    this.monitor = new KernelMonitor(page, fifos.layout.channels(), host);
    Stream stream = resources.add(Stream.create(context), Stream::close);
    var status =
        resources.add(new RegisteredMemory(context, page.segment()), RegisteredMemory::close);
    KernelMemory memory = createMemory(stream, host, group, fifos, resources);
    this.site =
        new KernelSite(
            stream,
            group,
            fifos.layout,
            new Addresses(memory.state(), memory.fifos(), status.deviceAddress(), group.size()),
            new KernelCalls(stream, host, monitor, sharesContext, this::wakeProxy, resources),
            this::connect,
            resources);
    var pinned = new PinnedMemory(context, LongTables.bytesFor(group.size()));
    var longTables = new LongTables(resources.add(pinned, PinnedMemory::close));
    this.interpreter =
        new Interpreter(
            Ptx.load(context, "interpreter.ptx", resources),
            new KernelArguments(site.addresses()),
            memory,
            longTables,
            fifos.layout.channels());
    this.tables = new Tables(fifos.layout, memory.scratchBytes(), this::connect);
    this.allToAll = new AllToAllLauncher(site);
    this.messages =
        new MessageLauncher(site, memory, host.supervisor(), this::wakeProxy, this::awaitReplays);
    interpreter.warmUp(stream);
    stream.synchronize();
    this.proxy =
        fifos.remote == null
            ? null
            : new Proxy(context, host, fifos.remote, group.neighboursOf(group.rank()).size() + 1);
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
    return () -> {
      monitor.checkReplays();
      messages.checkReplays();
    };
  }

  @Override
  public boolean usesPeerAccess() {
    return peerMemory.isMapped();
  }

  @Override
  public DeviceOperation prepare(
      Call call, CallPlan plan, @Nullable DeviceStream given, boolean blocking) {
    return site.calls()
        .prepare(
            captured -> interpreter.prepare(List.of(memberOf(call, plan)), captured),
            plan,
            given,
            blocking);
  }

  @Override
  public Optional<KernelPath> kernelPath() {
    return Optional.of(this);
  }

  @Override
  public DeviceOperation prepareGroup(List<Member> members, @Nullable DeviceStream stream) {
    KernelCalls.Preparation preparation =
        captured ->
            interpreter.prepare(
                members.stream().map(each -> memberOf(each.call(), each.plan())).toList(),
                captured);
    return site.calls().prepare(preparation, members.getFirst().plan(), stream, true);
  }

  @Override
  public DeviceOperation prepareAllToAllV(
      Blocks in, Blocks out, CallPlan plan, @Nullable DeviceStream stream) {
    return site.calls().prepare(_ -> allToAll.prepare(in, out), plan, stream, true);
  }

  @Override
  public RoutingKernels newRouting(RoutingKernels.Terms terms, DeviceStream stream, Calls calls) {
    return new RoutingLauncher(site, terms, CallerStream.require(stream, context), calls);
  }

  @Override
  public MessageKernels messages() {
    return messages;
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
    if (monitor.hasCaptures()) {
      awaitReplays();
    }
    peerMemory.closeImports(this::awaitEagerKernels);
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

  private static KernelMemory createMemory(
      Stream stream, Host host, DeviceGroup group, Fifos fifos, Resources resources) {
    int rank = group.rank();
    fifos.local.clear(stream);
    KernelMemory.Ends ends =
        (peer, sends, channel) ->
            group.nodeOf(peer) == group.nodeOf(rank)
                ? fifos.local.between(sends ? rank : peer, sends ? peer : rank, channel)
                : requireNonNull(fifos.remote).end(peer, sends, channel);
    long budget = CostModel.deviceBytes(host.bufferBytes());
    return KernelMemory.create(stream, fifos.layout, rank, group.size(), ends, budget, resources);
  }

  private Interpreter.Member memberOf(Call call, CallPlan plan) {
    return new Interpreter.Member(
        tables.of(call, plan), plan.precision(), call.in().address(), call.out().address());
  }

  private void connect(int peer) {
    if (site.isFar(peer)) {
      requireNonNull(proxy).connect(peer);
    }
  }

  private void wakeProxy() {
    if (proxy != null) {
      proxy.wake();
    }
  }

  /**
   * Nobody tells us on which streams graphs are launched. But in a shared context, the work of
   * another rank may be waiting to hear of this close.
   */
  private void awaitReplays() {
    if (!sharesContext) {
      DriverException.ignoring(context::synchronize);
    }
  }

  private void awaitEagerKernels() {
    site.calls().lastEager().synchronize();
    messages.awaitAborted();
  }

  private void askAfterSilence() {
    long now = System.nanoTime();
    long signs = monitor.signsOfLife();
    boolean waits =
        site.calls().isRunning() || monitor.slowReplay().isPresent() || messages.isAnyPending();
    if (signs != lastSigns || !waits) {
      lastSigns = signs;
      silentSince = now;
    } else if (now - silentSince >= SILENCE_NANOS) {
      silentSince = now;
      boolean _ = site.calls().lastEager().isDone();
    }
  }
}
