package io.jccl.runtime.p2p;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** A lock for short holds, whose release is a plain store. It is not reentrant. */
final class SpinLock {
  private static final int YIELDS = 200;

  private final AtomicBoolean held = new AtomicBoolean();

  boolean tryLock() {
    return held.compareAndSet(false, true);
  }

  @SuppressWarnings("ThreadPriorityCheck") // The holder may need this very core.
  void lock() {
    for (int tries = 0; !tryLock(); tries++) {
      if (tries < YIELDS) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(50_000);
      }
    }
  }

  void unlock() {
    held.setRelease(false);
  }
}
