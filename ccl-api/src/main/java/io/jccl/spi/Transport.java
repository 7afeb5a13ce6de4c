package io.jccl.spi;

/**
 * One rank's links to its peers, of one kind. One thread at a time uses a transport and its links;
 * ownership may pass between threads, with a happens-before edge.
 */
public interface Transport extends AutoCloseable {
  /** Returns the link to a peer: always the same one, made on first request. */
  Link link(int peer);

  /**
   * Does background work, without blocking or allocating. Whoever waits on a link calls this
   * between polls, and the engine calls it now and then while idle.
   *
   * @return whether every committed frame will reach its peer with no further call on this side
   */
  boolean progress();

  /** Does {@link #progress} for a caller that expects no frame, and so may spare a poll. */
  default boolean flush() {
    return progress();
  }

  /**
   * Returns whether any bytes have moved since it was last asked. A long frame needs many polls,
   * between which its rank must not fall asleep.
   */
  default boolean takeActivity() {
    return false;
  }

  /**
   * Follows a failure, before buffers go back to their caller. Afterwards no peer writes to them,
   * or accepts what it has read from them. The links may then be broken.
   */
  default void revokeZeroCopy() {}

  /** Frees everything, in bounded time whatever the peers do. Undelivered frames may be lost. */
  @Override
  void close();
}
