package io.jccl.runtime.execute;

import java.util.function.LongSupplier;

/**
 * Chooses whether a long one-way message goes round the whole of a lane's ring, or only round its
 * start. Either can be twice as fast as the other, depending on the processor, on the kind of
 * memory and on where the two cores lie. So both are timed.
 */
final class Laps {
  /** Twice the longest ring, so that the receiver has begun by the half, which is timed from. */
  static final long LEAST_MESSAGE = 4 << 20;

  /** One message in so many takes the slower way, to see whether it still is. */
  static final int MESSAGES_A_TRIAL = 16;

  /** How much dearer one message can make a way seem. It may only have been descheduled. */
  private static final double STEEPEST_RISE = 1.25;

  private final LongSupplier clock;
  private double shortNanosPerByte;
  private double wholeNanosPerByte;
  private long messages;
  private boolean areShort;
  private long half;
  private long left;
  private long timedBytes;
  private long timedSince;

  Laps(LongSupplier clock) {
    this.clock = clock;
  }

  void beginMessage(long bytes) {
    areShort = false;
    left = 0;
    if (bytes >= LEAST_MESSAGE) {
      // A way that has not been timed costs 0, and so is tried.
      boolean shortIsFaster = shortNanosPerByte < wholeNanosPerByte;
      areShort = ++messages % MESSAGES_A_TRIAL == 0 ? !shortIsFaster : shortIsFaster;
      left = bytes;
      half = bytes / 2;
      timedBytes = 0;
    }
  }

  boolean areShort() {
    return areShort;
  }

  void noteSent(long bytes) {
    if (left == 0) {
      return;
    }
    left -= bytes;
    if (left == 0) {
      record((double) (clock.getAsLong() - timedSince) / timedBytes);
    } else if (left <= half && timedBytes == 0) {
      timedBytes = left;
      timedSince = clock.getAsLong();
    }
  }

  private void record(double nanosPerByte) {
    if (areShort) {
      shortNanosPerByte = revised(shortNanosPerByte, nanosPerByte);
    } else {
      wholeNanosPerByte = revised(wholeNanosPerByte, nanosPerByte);
    }
  }

  private static double revised(double before, double seen) {
    return before == 0 ? seen : Math.min(seen, before * STEEPEST_RISE);
  }
}
