package io.jccl.runtime.collective.host;

import java.util.function.LongSupplier;

/**
 * Chooses whether one-way messages use the whole of a link's ring, or only a window at its start.
 * Either can be twice as fast as the other, depending on the processor, on the kind of memory and
 * on where the two cores lie. So both are timed, in periods of whole messages.
 *
 * <p>Waits for room count as time. So a sender whose receiver is often late takes the whole ring,
 * which lets it run ahead.
 */
final class RingWindowTuner {
  /** Below this, reading the clock would cost more than it could gain. */
  static final long LEAST_MESSAGE = 16 * 1024;

  /** Only a period's second half is timed, by when the caches have settled. */
  static final long LEAST_PERIOD = 1 << 20;

  /** One period in so many takes the slower way, to see whether it still is. */
  static final int PERIODS_A_TRIAL = 16;

  /** How much slower one period can make a way seem. It may only have been descheduled. */
  private static final double STEEPEST_RISE = 1.25;

  private final LongSupplier clock;
  private double shortNanosPerByte;
  private double wholeNanosPerByte;
  private long periods;
  private boolean periodIsShort;
  private long periodBytes;
  private long sentBytes;
  private long timedBytes;
  private long timedNanos;
  private boolean messageCounts;
  private long lastReading;

  RingWindowTuner(LongSupplier clock) {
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

  boolean isShort() {
    return messageCounts && periodIsShort;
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
    boolean shortIsFaster = shortNanosPerByte < wholeNanosPerByte;
    periodIsShort = ++periods % PERIODS_A_TRIAL == 0 ? !shortIsFaster : shortIsFaster;
    periodBytes = bytes;
    sentBytes = 0;
    timedBytes = 0;
    timedNanos = 0;
  }

  private void endPeriod() {
    if (timedBytes == 0) {
      return;
    }
    double nanosPerByte = (double) timedNanos / timedBytes;
    if (periodIsShort) {
      shortNanosPerByte = revised(shortNanosPerByte, nanosPerByte);
    } else {
      wholeNanosPerByte = revised(wholeNanosPerByte, nanosPerByte);
    }
  }

  private static double revised(double before, double seen) {
    return before == 0 ? seen : Math.min(seen, before * STEEPEST_RISE);
  }
}
