package io.jccl.runtime.transport;

/** Tells, from how long yields take, whether a busy thread keeps taking this core. */
final class PreemptionDetector {
  /** A yield that takes longer has let another thread have a whole time slice. */
  static final long SLICE_NANOS = 700_000;

  /** How long the busy thread is assumed to stay. Each check for its end may cost a slice. */
  static final long STAY_NANOS = 50_000_000;

  /** Losses for about a second. A compiler is done sooner, and all the sooner if given the core. */
  static final int MORE_THAN_A_JIT = 256;

  /** No busy thread lets a rank go so long without a loss, unless the rank sleeps. */
  private static final long CALM_NANOS = 25_000_000;

  /** A wait that loses a slice outweighs so many that do not. */
  private static final int LOSS = 32;

  private final int proof;
  private int evidence;
  private boolean lostInThisWait;
  private long lastLoss = Long.MIN_VALUE / 2;
  private long until = Long.MIN_VALUE / 2;

  /** Assumes that another thread wants the core after this many waits have each lost a slice. */
  PreemptionDetector(int losses) {
    this.proof = losses * LOSS;
  }

  /**
   * Notes a yield. A wait counts once, since a neighbour that is late may take many slices with no
   * competing thread.
   */
  void noteYield(boolean firstOfWait, long began, long ended) {
    if (firstOfWait) {
      evidence = Math.max(0, evidence - (lostInThisWait ? 0 : 1));
      lostInThisWait = false;
    }
    if (ended - began > SLICE_NANOS) {
      noteLoss(began, ended);
    }
  }

  boolean isOn(long now) {
    return now < until;
  }

  private void noteLoss(long began, long ended) {
    if (began - Math.max(lastLoss, until) > CALM_NANOS) {
      evidence = 0;
      lostInThisWait = false;
    }
    if (!lostInThisWait) {
      evidence = Math.min(evidence + LOSS, proof);
    }
    lostInThisWait = true;
    lastLoss = ended;
    if (evidence == proof) {
      until = ended + STAY_NANOS;
    }
  }
}
