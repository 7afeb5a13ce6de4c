package io.jccl.runtime.observe;

/**
 * The time that a rank has spent in one communicator's collective calls. Whoever runs the calls
 * writes it, and any thread may read it.
 */
public final class CallTime {
  /** Twice the total. While a call is timed it is odd, and short of the clock's present reading. */
  private volatile long word;

  private boolean isRunning;

  /** Times the rest of the present call, unless that has begun. */
  public void start() {
    if (!isRunning) {
      isRunning = true;
      long before = word;
      word = before - 2 * System.nanoTime() + 1;
    }
  }

  public void stop() {
    if (isRunning) {
      isRunning = false;
      word = 2 * nanos();
    }
  }

  /** Returns the total, with the part of a call that is under way. */
  public long nanos() {
    long seen = word;
    return ((seen & 1) == 0 ? seen : seen + 2 * System.nanoTime()) >> 1;
  }
}
