package io.jccl.cuda.execute;

import io.jccl.cuda.execute.Batch.Message;

/** A way to move messages between the slots of two ranks. No method waits for a peer. */
interface SlotTransport {
  /** Returns a transfer that has not started. The receiver compares the fingerprints. */
  SlotTransfer send(Message message, long fingerprint);

  SlotTransfer receive(Message message, long fingerprint);

  /** Does background work, and returns whether all that was sent arrives without more of it. */
  boolean progress();

  /** Does what peers may need of a rank that is in no device call. Any thread may call it. */
  default void tidy() {}

  /** Returns whether, inside this rank's node, data goes straight from GPU to GPU. */
  default boolean usesPeerAccess() {
    return false;
  }

  /** Lets go of the peers' memory, once no call is left. */
  default void finish() {}

  /** Gives the peers a moment to do so too. */
  default void awaitNeighbours() {}

  /** The transfer of one message. */
  interface SlotTransfer {
    /** Does what can be done at once. */
    Stage advance();
  }

  /** How far a transfer has come. */
  enum Stage {
    BLOCKED,
    MOVED,
    /** It has its place in the queue, so the next transfer with the same peer may start. */
    POSTED,
    DONE
  }
}
