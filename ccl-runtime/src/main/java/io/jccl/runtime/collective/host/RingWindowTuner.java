package io.jccl.runtime.collective.host;

import java.util.function.LongSupplier;

/**
 * Chooses whether one-way messages go round the whole of a lane's ring, or only round its start.
 * Either can be twice as fast as the other, depending on the processor, on the kind of memory and
 * on where the two cores lie. So both are timed, in stints of whole messages.
 *
 * <p>Waits for room count as time. So a sender whose receiver is often late takes the whole ring,
 * which lets it run ahead.
 */
final class RingWindowTuner {
  /** Below this, reading the clock would cost more than it could gain. */
  static final long LEAST_MESSAGE = 16 * 1024;

  /** Only a stint's second half is timed, by when the caches have settled. */
  static final long LEAST_STINT = 1 << 20;

  /** One stint in so many takes the slower way, to see whether it still is. */
  static final int STINTS_A_TRIAL = 16;

  /** How much dearer one stint can make a way seem. It may only have been descheduled. */
  private static final double STEEPEST_RISE = 1.25;

  private final LongSupplier clock;
  private double shortNanosPerByte;
  private double wholeNanosPerByte;
  private long stints;
  private boolean stintIsShort;
  private long stintBytes;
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
      if (sentBytes >= stintBytes) {
        endStint();
        beginStint(Math.max(bytes, LEAST_STINT));
      }
      lastReading = clock.getAsLong();
    }
  }

  boolean areShort() {
    return messageCounts && stintIsShort;
  }

  void noteSent(long bytes) {
    if (messageCounts) {
      long now = clock.getAsLong();
      if (sentBytes >= stintBytes / 2) {
        timedBytes += bytes;
        timedNanos += now - lastReading;
      }
      sentBytes += bytes;
      lastReading = now;
    }
  }

  private void beginStint(long bytes) {
    // A way that has not been timed costs 0, and so is tried.
    boolean shortIsFaster = shortNanosPerByte < wholeNanosPerByte;
    stintIsShort = ++stints % STINTS_A_TRIAL == 0 ? !shortIsFaster : shortIsFaster;
    stintBytes = bytes;
    sentBytes = 0;
    timedBytes = 0;
    timedNanos = 0;
  }

  private void endStint() {
    if (timedBytes == 0) {
      return;
    }
    double nanosPerByte = (double) timedNanos / timedBytes;
    if (stintIsShort) {
      shortNanosPerByte = revised(shortNanosPerByte, nanosPerByte);
    } else {
      wholeNanosPerByte = revised(wholeNanosPerByte, nanosPerByte);
    }
  }

  private static double revised(double before, double seen) {
    return before == 0 ? seen : Math.min(seen, before * STEEPEST_RISE);
  }
}
