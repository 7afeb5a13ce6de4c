package io.jccl.spi;

import io.jccl.Communicator;

/**
 * What a communicator does for the helpers that are built on it, such as gradients and remote
 * calls. The defaults serve a program's own wrapper of a communicator.
 */
public interface HelperSupport {
  /** Ends what a method has begun, on the same thread. */
  interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  static HelperSupport of(Communicator comm) {
    return comm instanceof HelperSupport support ? support : new HelperSupport() {};
  }

  /**
   * Has a communicator that was made from this one fail with it and count in it, and returns it.
   */
  default Communicator adopt(Communicator own, String name) {
    return own;
  }

  /** Returns whether this rank has come into a running job, and has not grown since. */
  default boolean isNewcomer() {
    return false;
  }

  /** Returns whether the program has caused, or been told of, a failure of the adopter. */
  default boolean isFailureKnown() {
    return false;
  }

  /**
   * Tells the hang detector that this thread waits for a thread of the helper's, or the reverse.
   */
  default Scope waiting() {
    return () -> {};
  }

  /** Likewise, in the close of something with that name. */
  default Scope closing(String name) {
    return () -> {};
  }

  /** Tells it that a helper's thread has work, which may end in a call. */
  default Scope working() {
    return () -> {};
  }
}
