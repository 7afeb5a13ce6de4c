package io.jccl.runtime.p2p;

import io.jccl.Messages;
import java.util.BitSet;

/** A closing rank's wait until its peers have read all that it has sent. */
final class Drain implements Wait {
  private final BitSet asked = new BitSet();
  private final BitSet answered = new BitSet();
  private volatile int awaited = Messages.NOBODY;

  @Override
  public boolean isOver(P2pState state) {
    if (!state.tryToClose()) {
      return false;
    }
    boolean over = true;
    for (Endpoint other : state.endpoints()) {
      int peer = other.peer();
      boolean owed = other.hasWritten() && !answered.get(peer);
      if (owed && !asked.get(peer) && other.isIdle() && other.tryFrame(Frame.FLUSH)) {
        asked.set(peer);
        other.expectReply(_ -> answered.set(peer));
      }
      if (owed || !other.isIdle()) {
        awaited = peer;
        over = false;
      }
    }
    return over;
  }

  @Override
  public int peer() {
    return awaited;
  }

  @Override
  public boolean isFinal() {
    return true;
  }

  @Override
  public String toString() {
    return "close, with messages under way" + (awaited < 0 ? "" : " to or from rank " + awaited);
  }
}
