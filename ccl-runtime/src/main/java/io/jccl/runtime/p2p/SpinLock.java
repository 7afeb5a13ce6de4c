package io.jccl.runtime.p2p;

import io.jccl.spi.Backoff;
import java.util.concurrent.atomic.AtomicBoolean;

/** A lock for short holds, whose release is a plain store. It is not reentrant. */
final class SpinLock {
  private final AtomicBoolean held = new AtomicBoolean();

  boolean tryLock() {
    return held.compareAndSet(false, true);
  }

  void lock() {
    if (!tryLock()) {
      Backoff.until(this::tryLock);
    }
  }

  void unlock() {
    held.setRelease(false);
  }
}
