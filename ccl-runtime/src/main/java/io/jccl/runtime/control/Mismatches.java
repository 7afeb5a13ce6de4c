package io.jccl.runtime.control;

/** Turns a header that does not belong to a rank's call into a failure of the communicator. */
public final class Mismatches {
  /** Fingerprints nearer than this differ by a count; any others differ by chance, and widely. */
  private static final long LARGEST_COUNT = 1L << 46;

  private Mismatches() {}

  /**
   * Reports one. The two counts are what is left of the headers, without the call's fingerprint.
   *
   * @param rank the one that found it
   */
  public static void report(
      Supervisor supervisor, long call, int rank, int peer, long expectedCount, long foundCount) {
    String self = supervisor.nameOf(rank);
    String sender = supervisor.nameOf(peer);
    if (foundCount >= 0 && foundCount < LARGEST_COUNT) {
      supervisor.fail(
          Failure.mismatch(
              "in call #%s, %s sends %s elements to %s, which expects %s. The counts must agree."
                  .formatted(call, sender, foundCount, self, expectedCount)));
    } else {
      String reason =
          "%s and %s made different calls, in #%s or before.".formatted(self, sender, call);
      supervisor.suspect(Failure.mismatch(reason), call);
    }
  }
}
