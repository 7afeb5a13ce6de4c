package io.jccl.runtime.collective.engine;

import io.jccl.runtime.control.Supervisor;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The asynchronous calls that have not run yet, and the thread that starts with the first. */
final class RequestQueue {
  private final OwnershipLock ownership;
  private final CallRunner runner;
  private final Supervisor supervisor;
  private final Queue<AsyncRequest> pending = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Thread thread;

  RequestQueue(OwnershipLock ownership, CallRunner runner, Supervisor supervisor) {
    this.ownership = ownership;
    this.runner = runner;
    this.supervisor = supervisor;
  }

  /** Called by the issuer, who then either wakes the thread or awaits the request. */
  void add(AsyncRequest request) {
    pending.add(request);
    if (thread == null) {
      thread = supervisor.startThread("progress", this::serve);
    }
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

  /** Called by the driver. */
  void runUntil(@Nullable AsyncRequest goal) {
    while ((goal == null || !goal.isDone()) && !pending.isEmpty()) {
      pending.remove().runOn(runner);
    }
  }

  /** Gives up driving, and leaves what remains to the thread. */
  void stopDriving() {
    ownership.stopDriving();
    if (!pending.isEmpty()) {
      wake();
    }
  }

  void wake() {
    LockSupport.unpark(thread);
  }

  private void serve() {
    while (!ownership.isClosed()) {
      if (!pending.isEmpty()) {
        helpUntil(null);
      }
      // An interrupt has failed the call that it hit, and must not keep this thread awake.
      boolean _ = Thread.interrupted();
      LockSupport.park(this);
    }
  }
}
