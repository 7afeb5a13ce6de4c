package io.jccl.runtime.observe;

import io.jccl.Straggler;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** How late each of a job's ranks has been, and the verdict that follows. */
public final class Lateness {
  /** The part of the time that a straggler costs at least. */
  private static final double LEAST_SHARE = 0.05;

  private final long[] nanos;

  public Lateness(int ranks) {
    nanos = new long[ranks];
  }

  /**
   * Adds how far some ranks came after the middle one of them. That is as robust against one early
   * rank as against several late ones.
   *
   * @param arrivals when each came, from any origin
   */
  public void add(int[] ranks, long[] arrivals) {
    long middle = median(arrivals);
    for (int i = 0; i < ranks.length; i++) {
      nanos[ranks[i]] += Math.max(0, arrivals[i] - middle);
    }
  }

  public void add(Lateness other) {
    Arrays.setAll(nanos, rank -> nanos[rank] + other.nanos[rank]);
  }

  public long nanosOf(int rank) {
    return nanos[rank];
  }

  /** Returns the latest rank, if it is twice as late as a typical one, and that costs time. */
  public Optional<Straggler> straggler(long periodNanos) {
    int latest = 0;
    for (int rank = 0; rank < nanos.length; rank++) {
      latest = nanos[rank] > nanos[latest] ? rank : latest;
    }
    long typical = median(nanos);
    long excess = nanos[latest] - typical;
    return excess > typical && excess >= LEAST_SHARE * periodNanos
        ? Optional.of(
            new Straggler(latest, Duration.ofNanos(excess), Duration.ofNanos(periodNanos)))
        : Optional.empty();
  }

  /** Returns the middle value, or the lower of the two. */
  public static long median(long[] values) {
    long[] sorted = values.clone();
    Arrays.sort(sorted);
    return sorted[(sorted.length - 1) / 2];
  }
}
