package io.jccl.cuda.interpreter;

import static java.util.Objects.requireNonNull;

import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.CallerStream;
import io.jccl.cuda.interpreter.KernelArguments.Turn;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.transport.IdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Makes collective calls of kernels. The issuer launches one and never waits for a peer. The driver
 * only watches the status page, so that the call keeps its place in the order and its deadline.
 */
final class KernelCalls {
  private final Context context;
  private final Host host;
  private final KernelMonitor monitor;
  private final boolean sharesContext;
  private final Runnable afterLaunch;
  private final Runnable replayCheck;
  private final Stream defaultStream;
  private final Stream ownStream;
  private final Event handover;
  private final LaunchOrder order;
  private volatile boolean running;

  /** Makes a call's work, for a graph or for now. */
  interface Preparation {
    PreparedKernel prepare(boolean captured);
  }

  KernelCalls(
      Stream ownStream,
      Host host,
      KernelMonitor monitor,
      boolean sharesContext,
      Runnable afterLaunch,
      Resources resources) {
    this.context = ownStream.context();
    this.host = host;
    this.monitor = monitor;
    this.sharesContext = sharesContext;
    this.afterLaunch = afterLaunch;
    this.replayCheck = monitor::checkReplays;
    this.defaultStream = Stream.wrap(context, 0);
    this.ownStream = ownStream;
    this.handover = resources.add(Event.create(context), Event::close);
    this.order = new LaunchOrder(context, resources);
  }

  /** Does {@link io.jccl.runtime.device.DeviceExecutor#prepare}. */
  DeviceOperation prepare(
      Preparation preparation, CallPlan plan, @Nullable DeviceStream given, boolean blocking) {
    CallerStream caller = given == null ? null : CallerStream.require(given, context);
    boolean captured = caller != null && caller.stream().isCapturing();
    if (captured && !blocking) {
      throw new IllegalArgumentException(
          "the stream is being captured, and a captured call has no request. Leave out async()");
    }
    PreparedKernel work = preparation.prepare(captured);
    if (captured) {
      return new Captured(work, requireNonNull(caller), plan.timeoutNanos());
    }
    // A call that hands its buffers back when it fails must not touch them if it starts after that.
    boolean isAwaited = !blocking || caller == null || isShared(caller.stream());
    return new Eager(work, isAwaited ? KernelArguments.CHECKS_ABORT : 0, caller);
  }

  /** Returns whether the host waits for an eager call. */
  boolean isRunning() {
    return running;
  }

  /** Returns the event that follows the last eager launch. Any thread may ask it. */
  Event lastEager() {
    return order.lastEager();
  }

  /** Returns whether another rank may have put a kernel on it that waits for this one. */
  boolean isShared(Stream stream) {
    return sharesContext && stream.isLegacyDefault();
  }

  /** A call that runs once, now. */
  private final class Eager implements DeviceOperation {
    private final PreparedKernel work;
    private final @Nullable CallerStream caller;
    private final int flags;
    private final Stream before;
    private final Releases.Hold hold = Releases.hold(context.gpu());
    private volatile long call = Long.MAX_VALUE;
    private boolean cancelled;

    Eager(PreparedKernel work, int flags, @Nullable CallerStream caller) {
      this.flags = flags;
      this.work = work;
      this.caller = caller;
      this.before = caller == null ? defaultStream : caller.stream();
    }

    @Override
    public boolean isOrderedByLaunch() {
      return !isShared(before);
    }

    @Override
    public boolean hasSchedule() {
      return !(work instanceof PreparedKernel.Plain);
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {
      if (caller != null) {
        caller.follow(KernelCalls.this, request);
      }
      work.noteRequest(request);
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
      order.appendEager(stream, () -> work.launch(stream, new Turn(flags, sequence, fingerprint)));
      afterLaunch.run();
    }

    @Override
    public void run(long fingerprint) {
      while (call == Long.MAX_VALUE) {
        host.idleStrategy().idle(IdleStrategy.NOBODY);
      }
      running = true;
      monitor.await(call, work.channels(), host.idleStrategy());
      running = false;
      hold.end();
      work.addTo(host.links().traffic());
    }

    @Override
    public void cancel() {
      synchronized (this) {
        cancelled = true;
      }
      if (call != Long.MAX_VALUE) {
        monitor.cancel(call, work.channels());
      }
      running = false;
      hold.end();
    }
  }

  /** A call that goes into a graph. It ends at once on the host. */
  private final class Captured implements DeviceOperation {
    private final PreparedKernel work;
    private final CallerStream caller;
    private final long timeoutNanos;

    Captured(PreparedKernel work, CallerStream caller, long timeoutNanos) {
      this.work = work;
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
    public boolean hasSchedule() {
      return !(work instanceof PreparedKernel.Plain);
    }

    @Override
    public void launch(Request request, long sequence, long fingerprint) {
      monitor.noteCapture(sequence, timeoutNanos);
      caller.followReplays(replayCheck);
      Stream stream = caller.stream();
      var turn = new Turn(KernelArguments.CAPTURED, sequence, fingerprint);
      order.appendCaptured(stream, () -> work.launch(stream, turn));
    }

    @Override
    public void run(long fingerprint) {}

    @Override
    public void cancel() {}
  }
}
