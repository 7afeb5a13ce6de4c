package io.jccl.runtime.collective.engine;

import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.host.ForeignFrameException;
import io.jccl.runtime.collective.host.HostExecutor;
import io.jccl.runtime.collective.host.Scratch;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.UserThreads;
import io.jccl.runtime.observe.CallTime;
import io.jccl.runtime.observe.Observer;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.Backoff;
import io.jccl.spi.LinkBrokenException;
import org.jspecify.annotations.Nullable;

/** Runs calls, and turns whatever goes wrong in one into a failure of the communicator. */
public final class CallRunner {
  /** A smaller call is timed only once it has had to wait, since the clock would slow it. */
  private static final long TIMED_BYTES = 64 << 10;

  private final CallTime time;
  private final Journal journal;
  private final Supervisor supervisor;
  private final Observer observer;
  private final IdleStrategy idleStrategy;
  private final HostExecutor executor;
  private long running;
  private boolean isOnHost;

  /** That of the thread that drives, once the call has had to wait. */
  private UserThreads.@Nullable State waiting;

  /** Unwinds a call whose failure the supervisor knows. */
  private static final class Abandoned extends RuntimeException {
    private static final long serialVersionUID = 1;

    Abandoned() {
      super(null, null, false, false);
    }
  }

  public CallRunner(
      Journal journal,
      Supervisor supervisor,
      Links links,
      Scratch scratch,
      IdleStrategy.Pace pace,
      Observer observer) {
    this.observer = observer;
    this.journal = journal;
    this.time = journal.time();
    this.supervisor = supervisor;
    this.idleStrategy = new IdleStrategy(pace, links.traffic(), this::guard);
    this.executor = new HostExecutor(links, scratch, idleStrategy);
  }

  /**
   * Returns the idle strategy of every executor. It ends the wait of a call that cannot succeed.
   */
  public IdleStrategy idleStrategy() {
    return idleStrategy;
  }

  /**
   * Returns whether the call succeeded. If not, the supervisor has the reason.
   *
   * @param operation null for a call on the host
   */
  boolean run(
      Call call,
      CallPlan plan,
      @Nullable DeviceOperation operation,
      long sequence,
      long fingerprint) {
    return observer.isOn()
        ? observer.observe(
            call,
            describe(call, plan, operation),
            sequence,
            () -> execute(call, plan, operation, sequence, fingerprint))
        : execute(call, plan, operation, sequence, fingerprint);
  }

  private static Observer.Way describe(
      Call call, CallPlan plan, @Nullable DeviceOperation operation) {
    if (call.kind() == CallKind.GROUP || (operation != null && !operation.hasSchedule())) {
      return new Observer.Way("none", operation != null, 0);
    }
    boolean hasSize = call.kind().counts() != CallKind.Counts.PRIVATE;
    return new Observer.Way(
        plan.schedules().choose(call.bytes()).toString(),
        operation != null,
        hasSize ? plan.schedules().modelSeconds(call.bytes()) : 0);
  }

  private boolean execute(
      Call call,
      CallPlan plan,
      @Nullable DeviceOperation operation,
      long sequence,
      long fingerprint) {
    if (!supervisor.allows(sequence)) {
      cancel(operation);
      return false;
    }
    running = sequence;
    isOnHost = operation == null;
    journal.start(plan.timeoutNanos());
    if (isOnHost && call.bytes() >= TIMED_BYTES) {
      time.start();
    }
    try {
      if (operation == null) {
        executor.run(call, plan, fingerprint);
      } else {
        operation.run(fingerprint);
      }
    } catch (Throwable e) { // An operator in Kotlin or Scala can throw a checked one.
      executor.abandon();
      try {
        report(e, fingerprint);
      } catch (OutOfMemoryError full) {
        supervisor.noteCrash(Thread.currentThread(), full);
      }
      awaitFailure();
      cancel(operation);
      return false;
    } finally {
      time.stop();
      if (waiting != null) {
        waiting.endWait();
        waiting = null;
      }
    }
    journal.finish(sequence);
    return true;
  }

  /** Skips a refused call's place in the order. */
  void skip(long sequence) {
    journal.finish(sequence);
  }

  void progress() {
    executor.progress();
  }

  void close() {
    executor.close();
  }

  /** Only once the failure is known, since whoever a stream then lets pass will ask for it. */
  private static void cancel(@Nullable DeviceOperation operation) {
    if (operation != null) {
      operation.cancel();
    }
  }

  private void guard() {
    if (waiting == null) {
      waiting = supervisor.threads().current();
      waiting.beginWait();
      if (isOnHost) {
        time.start();
      }
    }
    if (Thread.currentThread().isInterrupted()) {
      giveUpForInterrupt();
    }
    if (!supervisor.allows(running)) {
      throw new Abandoned();
    }
  }

  private void giveUpForInterrupt() {
    supervisor.giveUp("it was interrupted in call #" + running + ".", null);
  }

  private void report(Throwable trouble, long fingerprint) {
    switch (trouble) {
      case Abandoned _ -> {}
      case ForeignFrameException frame ->
          supervisor.reportMismatch(
              running, frame.peer(), frame.expected() - fingerprint, frame.found() - fingerprint);
      // An interrupt closes the channel with which a peer's buffer is being mapped.
      case LinkBrokenException _ when Thread.currentThread().isInterrupted() ->
          giveUpForInterrupt();
      case LinkBrokenException broken -> supervisor.suspectLink(broken, running);
      default -> supervisor.giveUp("call #" + running + " threw " + trouble, trouble);
    }
  }

  /** A symptom is only suspected for a moment, in which its cause may become known. */
  private void awaitFailure() {
    Backoff.until(() -> !supervisor.allows(running));
  }
}
