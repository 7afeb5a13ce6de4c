package io.jccl.runtime.collective.engine;

import io.jccl.runtime.control.Supervisor;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous calls that have not run yet. A pooled thread runs them, unless a caller does.
 */
final class RequestQueue {
  private final OwnershipLock ownership;
  private final CallRunner runner;
  private final Supervisor supervisor;
  private final Executor pool;
  private final Queue<AsyncRequest> pending = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean isScheduled = new AtomicBoolean();

  RequestQueue(OwnershipLock ownership, CallRunner runner, Supervisor supervisor, Executor pool) {
    this.ownership = ownership;
    this.runner = runner;
    this.supervisor = supervisor;
    this.pool = pool;
  }

  /** Called by the issuer, who then either calls {@link #wake} or awaits the request. */
  void add(AsyncRequest request) {
    pending.add(request);
  }

  /** Runs requests up to the given one, or all for null, unless another thread is driving. */
  void helpUntil(@Nullable AsyncRequest goal) {
    if (ownership.tryDrive()) {
      try {
        runUntil(goal);
      } finally {
        stopDriving();
      }
    }
  }

  /** Called by the thread that drives. */
  void runUntil(@Nullable AsyncRequest goal) {
    while ((goal == null || !goal.isDone()) && !pending.isEmpty()) {
      pending.remove().runOn(runner);
    }
  }

  /** Gives up driving, and leaves what remains to the pool. */
  void stopDriving() {
    ownership.stopDriving();
    wake();
  }

  void wake() {
    if (!pending.isEmpty() && isScheduled.compareAndSet(false, true)) {
      pool.execute(this::serve);
    }
  }

  private void serve() {
    do {
      try {
        helpUntil(null);
      } catch (RuntimeException | Error e) {
        supervisor.noteCrash(Thread.currentThread(), e);
      }
      isScheduled.set(false);
      // Another thread that drives will call wake() when it stops.
    } while (!pending.isEmpty() && !ownership.isDriven() && isScheduled.compareAndSet(false, true));
  }
}
