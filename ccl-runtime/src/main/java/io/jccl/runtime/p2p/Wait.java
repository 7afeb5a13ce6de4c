package io.jccl.runtime.p2p;

import io.jccl.runtime.control.Waiting;

/** What a thread waits for in {@link P2pEngine#await}. */
interface Wait extends Waiting {
  /** Does what it can, under the engine's lock, and returns whether the wait is over. */
  boolean isOver(P2pState state);
}
