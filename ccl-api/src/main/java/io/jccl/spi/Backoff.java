package io.jccl.spi;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** How every wait that nobody wakes passes its time: it yields at first, and then sleeps. */
public final class Backoff {
  private static final long YIELD_NANOS = 200_000;
  private static final long SHORT_SLEEP_NANOS = 1_000_000;
  private static final long LONGEST_SLEEP_NANOS = 5_000_000;

  private Backoff() {}

  /** Waits until a condition holds. An interrupt stays set, and is the condition's business. */
  public static void until(BooleanSupplier condition) {
    if (!condition.getAsBoolean()) {
      long start = System.nanoTime();
      do {
        pause(System.nanoTime() - start);
      } while (!condition.getAsBoolean());
    }
  }

  /** Pauses once, in a wait that has lasted so long. */
  @SuppressWarnings("ThreadPriorityCheck") // Whoever is waited for may need this very core.
  public static void pause(long waitedNanos) {
    if (waitedNanos < YIELD_NANOS) {
      Thread.yield();
    } else {
      LockSupport.parkNanos(sleepNanos(waitedNanos));
    }
  }

  /** Returns the length of a sleep, which is a small part of the wait so far. */
  public static long sleepNanos(long waitedNanos) {
    long sleep = Math.max(Math.min(waitedNanos / 32, SHORT_SLEEP_NANOS), waitedNanos / 512);
    return Math.min(sleep, LONGEST_SLEEP_NANOS);
  }
}
