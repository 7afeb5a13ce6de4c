package io.jccl.runtime.p2p;

import io.jccl.runtime.control.Timeout;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A wait for anything that depends on one peer, and so ends if that peer closes. */
final class ConditionWait implements Wait {
  private final String doing;
  private final int peer;
  private final Predicate<P2pState> condition;
  private boolean met;

  private ConditionWait(String doing, int peer, Predicate<P2pState> condition) {
    this.doing = doing;
    this.peer = peer;
    this.condition = condition;
  }

  /** Tests a condition, under the engine's lock, until it holds once. */
  static void await(
      P2pEngine p2p,
      @Nullable Timeout timeout,
      String doing,
      int peer,
      Predicate<P2pState> condition) {
    var wait = new ConditionWait(doing, peer, condition);
    p2p.requireOpen();
    p2p.await(wait, timeout);
    if (!wait.met) {
      throw p2p.departure(wait);
    }
  }

  @Override
  public boolean isOver(P2pState state) {
    met = condition.test(state);
    return met || state.hasLeft(peer);
  }

  @Override
  public int peer() {
    return peer;
  }

  @Override
  public String toString() {
    return peer < 0 ? doing : doing + " rank " + peer;
  }
}
