package io.jccl.runtime.transport;

import io.jccl.spi.Backoff;
import java.util.concurrent.locks.LockSupport;

/** How a rank passes the time between polls: it spins, then yields, then sleeps. */
public final class IdleStrategy {
  /** In place of the peer that is waited for. */
  public static final int NOBODY = -1;

  private static final long YIELD_NANOS = 2_000_000;

  /** A yield that takes longer has let another thread run. */
  private static final long SWITCH_NANOS = 3_000;

  private final Pace pace;
  private final TrafficCounters traffic;
  private final Runnable guard;
  private final PreemptionDetector preemption;
  private long polls;
  private long since;
  private long lastRest;

  /** A thread that soon gives the core back is likely the peer, which spinning only holds up. */
  private int skippedSpins;

  /** How a wait is best spent. */
  public enum Pace {
    /** Ranks outnumber cores, so spinning keeps a peer from running. */
    CROWDED(0, PreemptionDetector.MORE_THAN_A_JIT, 1),
    /** A poll may be a system call, and the kernel moves data while the rank sleeps. */
    NETWORK(100, 1, PreemptionDetector.SLICE_NANOS),
    MEMORY(1000, PreemptionDetector.MORE_THAN_A_JIT, 1);

    private final int spins;
    private final int lossesToSleep;
    private final long leastSleepNanos;

    Pace(int spins, int lossesToSleep, long leastSleepNanos) {
      this.spins = spins;
      this.lossesToSleep = lossesToSleep;
      this.leastSleepNanos = leastSleepNanos;
    }

    public static Pace of(double ranksPerCore, boolean spansNodes) {
      return ranksPerCore > 1 ? CROWDED : spansNodes ? NETWORK : MEMORY;
    }
  }

  /**
   * Makes an idle strategy.
   *
   * @param guard ends a wait that has become pointless, by throwing
   */
  public IdleStrategy(Pace pace, TrafficCounters traffic, Runnable guard) {
    this.traffic = traffic;
    this.pace = pace;
    this.guard = guard;
    this.preemption = new PreemptionDetector(pace.lossesToSleep);
  }

  /** Returns one of the same pace for another thread, whose waits nothing ends. */
  public IdleStrategy forAnotherThread() {
    return new IdleStrategy(pace, traffic, () -> {});
  }

  /** Notes that the wait is over. */
  public void reset() {
    polls = skippedSpins;
  }

  /** Notes that the wait goes on, but that its end is coming nearer. */
  public void noteActivity() {
    if (polls > pace.spins) {
      guard.run();
    }
    reset();
  }

  /** Waits a little, for a peer or for {@link #NOBODY}. */
  public void idle(int peer) {
    if (polls++ < pace.spins) {
      Thread.onSpinWait();
    } else {
      rest(peer);
    }
  }

  /** Likewise, for something that is too far off for spinning. */
  public void idleWithoutSpinning(int peer) {
    polls = Math.max(polls, pace.spins) + 1;
    rest(peer);
  }

  /**
   * Beside a thread that computes, such as a backward pass, a sleeper gets the core back sooner
   * than a thread that yields, and takes less from it.
   */
  @SuppressWarnings("ThreadPriorityCheck") // A peer may need this very core.
  private void rest(int peer) {
    guard.run();
    long now = System.nanoTime();
    boolean first = polls == pace.spins + 1;
    if (first) {
      since = now;
    } else if (peer >= 0) {
      traffic.addWait(peer, now - lastRest);
    }
    lastRest = now;
    boolean isPreempted = preemption.isOn(now);
    if (isPreempted || now - since >= YIELD_NANOS) {
      long least = isPreempted ? pace.leastSleepNanos : 0;
      LockSupport.parkNanos(Math.max(Backoff.sleepNanos(now - since), least));
      return;
    }
    Thread.yield();
    long end = System.nanoTime();
    preemption.noteYield(first, now, end);
    boolean sharesCore = end - now > SWITCH_NANOS && end - now < PreemptionDetector.SLICE_NANOS;
    skippedSpins = sharesCore ? pace.spins : 0;
  }
}
