package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.spi.Backoff;
import java.time.Duration;

/** The end of a wait at the rendezvous. */
final class Deadline {
  private final long start = System.nanoTime();
  private final Runnable guard;
  private long nanos;

  Deadline(Duration limit) {
    this(limit, () -> {});
  }

  /** Takes what ends a wait that has become pointless, by throwing. */
  Deadline(Duration limit, Runnable guard) {
    this.nanos = limit.toNanos();
    this.guard = guard;
  }

  Duration left() {
    return Duration.ofNanos(Math.max(0, nanos - elapsed()));
  }

  void shortenTo(Duration left) {
    nanos = Math.min(nanos, elapsed() + left.toNanos());
  }

  /** Pauses between two polls, or returns false if the time is up. */
  boolean pause() {
    if (Thread.currentThread().isInterrupted()) {
      throw new JcclException("The thread was interrupted while it waited for other ranks.");
    }
    guard.run();
    long elapsed = elapsed();
    if (elapsed < nanos) {
      Backoff.pause(elapsed);
    }
    return elapsed < nanos;
  }

  private long elapsed() {
    return System.nanoTime() - start;
  }
}
