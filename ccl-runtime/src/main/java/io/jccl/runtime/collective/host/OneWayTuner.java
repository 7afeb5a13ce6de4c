package io.jccl.runtime.collective.host;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Chooses how one-way messages are written to a link's ring. Each way can be twice as fast as the
 * others, depending on the processor, on the kind of memory and on where the two cores lie. So all
 * are timed, in periods of whole messages.
 *
 * <p>Waits for room count as time. So a sender whose receiver is often late takes the whole ring,
 * which lets it run ahead.
 */
final class OneWayTuner {
  /** Below this, reading the clock would cost more than it could gain. */
  static final long LEAST_MESSAGE = 16 * 1024;

  /** Only a period's second half is timed, by when the caches have settled. */
  static final long LEAST_PERIOD = 1 << 20;

  /** One period in so many takes a slower way, to see whether it still is. */
  static final int PERIODS_A_TRIAL = 16;

  /** How much slower one period can make a way seem. It may only have been descheduled. */
  private static final double STEEPEST_RISE = 1.25;

  private static final Way[] WAYS = Way.values();

  enum Way {
    WHOLE_RING,
    /** Uses only the ring's start, which leaves the caches to the data. */
    SHORT_WINDOW,
    /** Writes past the caches, which suits cores that share none. */
    STREAMING
  }

  private final LongSupplier clock;
  private final BooleanSupplier canStream;
  private final double[] nanosPerByte = new double[WAYS.length];
  private long periods;
  private int way;
  private long periodBytes;
  private long sentBytes;
  private long timedBytes;
  private long timedNanos;
  private boolean messageCounts;
  private long lastReading;

  OneWayTuner(LongSupplier clock, BooleanSupplier canStream) {
    this.canStream = canStream;
    this.clock = clock;
  }

  void beginMessage(long bytes) {
    messageCounts = bytes >= LEAST_MESSAGE;
    if (messageCounts) {
      if (sentBytes >= periodBytes) {
        endPeriod();
        beginPeriod(Math.max(bytes, LEAST_PERIOD));
      }
      lastReading = clock.getAsLong();
    }
  }

  Way way() {
    return messageCounts ? WAYS[way] : Way.WHOLE_RING;
  }

  void noteSent(long bytes) {
    if (messageCounts) {
      long now = clock.getAsLong();
      if (sentBytes >= periodBytes / 2) {
        timedBytes += bytes;
        timedNanos += now - lastReading;
      }
      sentBytes += bytes;
      lastReading = now;
    }
  }

  private void beginPeriod(long bytes) {
    // A way that has not been timed costs 0, and so is tried.
    int ways = canStream.getAsBoolean() ? WAYS.length : Way.STREAMING.ordinal();
    way = 0;
    for (int other = 1; other < ways; other++) {
      way = nanosPerByte[other] < nanosPerByte[way] ? other : way;
    }
    if (++periods % PERIODS_A_TRIAL == 0) {
      way = (int) ((way + 1 + periods / PERIODS_A_TRIAL % (ways - 1)) % ways);
    }
    periodBytes = bytes;
    sentBytes = 0;
    timedBytes = 0;
    timedNanos = 0;
  }

  private void endPeriod() {
    if (timedBytes > 0) {
      double seen = (double) timedNanos / timedBytes;
      double before = nanosPerByte[way];
      nanosPerByte[way] = before == 0 ? seen : Math.min(seen, before * STEEPEST_RISE);
    }
  }
}
