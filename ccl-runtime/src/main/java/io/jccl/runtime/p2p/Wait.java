package io.jccl.runtime.p2p;

/** What a thread waits for in {@link P2pEngine#await}. Its text completes "rank 3 is in …". */
interface Wait {
  /** Does what it can, under the post's lock, and returns whether the wait is over. */
  boolean isOver(P2pState state);

  /** Returns the rank that it waits for; negative if there is no single one. */
  int peer();
}
