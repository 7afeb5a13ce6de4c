package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.spi.Backoff;
import java.time.Duration;

/** The end of a wait at the rendezvous. */
final class Deadline {
  private static final long LONGEST_PAUSE_NANOS = 200_000_000;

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

  /**
   * Pauses between two requests to a service that all ranks ask, for a tenth of the wait so far.
   */
  boolean pauseLong() {
    long until = elapsed() + Math.min(elapsed() / 10, LONGEST_PAUSE_NANOS);
    while (pause()) {
      if (elapsed() >= until) {
        return true;
      }
    }
    return false;
  }

  private long elapsed() {
    return System.nanoTime() - start;
  }
}
