package io.jccl.runtime.control;

/** What a thread waits for outside a collective call. Its text completes "rank 3 is in …". */
public interface Waiting {
  /** Returns the rank that it waits for, ANY_SOURCE, or NOBODY if it ends by itself. */
  int peer();

  /** Returns whether it is part of a close. */
  default boolean isFinal() {
    return false;
  }
}
