package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Reached;
import io.jccl.runtime.control.LaunchLog.Launch;
import org.jspecify.annotations.Nullable;

/**
 * A dissemination barrier, which each rank enters once it has finished the call after which one is
 * closing. It also compares their fingerprints, since a rank that only sent has seen no other's.
 */
final class CloseBarrier {
  private final int rank;
  private final int size;
  private final Journal journal;
  private final ControlMessage.Sender network;
  private final @Nullable Reached[] arrived = new Reached[Integer.SIZE];
  private @Nullable Reached own;

  enum Outcome {
    /** This rank has calls to finish. */
    BEHIND,
    WAITING,
    MISMATCH,
    PASSED
  }

  CloseBarrier(int rank, int size, Journal journal, ControlMessage.Sender network) {
    this.rank = rank;
    this.size = size;
    this.journal = journal;
    this.network = network;
  }

  void receive(Reached message) {
    arrived[message.round()] = message;
  }

  /** Does what can be done. An earlier closing than before starts the barrier anew. */
  Outcome advance(Closing closing) {
    Reached mine = own;
    if (mine == null || !mine.closing().isAtSamePointAs(closing)) {
      if (journal.finished() < closing.call()
          || journal.launches().endedBlocks() < closing.blocks()) {
        return Outcome.BEHIND;
      }
      mine = enter(new Reached(closing, 0, journal.fingerprintOf(closing.call()), lastLaunch()));
    }
    while (1 << mine.round() < size) {
      Reached theirs = arrived[mine.round()];
      if (theirs == null || !theirs.closing().isAtSamePointAs(closing)) {
        return Outcome.WAITING;
      }
      if (differ(mine, theirs)) {
        return Outcome.MISMATCH;
      }
      mine = enter(new Reached(closing, mine.round() + 1, mine.fingerprint(), mine.lastLaunch()));
    }
    return Outcome.PASSED;
  }

  private Reached enter(Reached round) {
    own = round;
    if (1 << round.round() < size) {
      network.send((rank + (1 << round.round())) % size, round);
    }
    return round;
  }

  private Launch lastLaunch() {
    Launch last = Launch.NONE;
    for (Launch launch : journal.launches().recent()) {
      last = launch.number() > last.number() ? launch : last;
    }
    return last;
  }

  private static boolean differ(Reached a, Reached b) {
    boolean known = a.fingerprint() != Journal.UNKNOWN && b.fingerprint() != Journal.UNKNOWN;
    return (known && a.fingerprint() != b.fingerprint())
        || (a.lastLaunch().number() == b.lastLaunch().number()
            && a.lastLaunch().history() != b.lastLaunch().history());
  }
}
