package io.jccl.runtime.engine;

import io.jccl.runtime.control.Supervisor;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The asynchronous calls that have not run yet, and the thread that starts with the first. */
final class Backlog {
  private final Turns turns;
  private final Driver driver;
  private final Supervisor supervisor;
  private final Queue<AsyncRequest> queue = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Thread thread;

  Backlog(Turns turns, Driver driver, Supervisor supervisor) {
    this.turns = turns;
    this.driver = driver;
    this.supervisor = supervisor;
  }

  /** Called by the issuer, who then either wakes the thread or awaits the request. */
  void add(AsyncRequest request) {
    queue.add(request);
    if (thread == null) {
      thread = supervisor.startThread("progress", this::serve);
    }
  }

  /** Runs requests up to the given one, or all for null, unless another thread is driving. */
  void helpUntil(@Nullable AsyncRequest goal) {
    if (turns.tryDrive()) {
      try {
        runUntil(goal);
      } finally {
        stopDriving();
      }
    }
  }

  /** Called by the driver. */
  void runUntil(@Nullable AsyncRequest goal) {
    while ((goal == null || !goal.isDone()) && !queue.isEmpty()) {
      queue.remove().runOn(driver);
    }
  }

  /** Gives up driving, and leaves what remains to the thread. */
  void stopDriving() {
    turns.stopDriving();
    if (!queue.isEmpty()) {
      wake();
    }
  }

  void wake() {
    LockSupport.unpark(thread);
  }

  private void serve() {
    while (!turns.isClosed()) {
      if (!queue.isEmpty()) {
        helpUntil(null);
      }
      // An interrupt has failed the call that it hit, and must not keep this thread awake.
      boolean _ = Thread.interrupted();
      LockSupport.park(this);
    }
  }
}
