package io.jccl.parallel;

import io.jccl.JcclException;

/** A function threw on the rank that ran it. The communicator goes on. */
public final class RemoteCallException extends JcclException {
  private static final long serialVersionUID = 1;

  private final int rank;

  RemoteCallException(String function, int rank, String stackTrace) {
    super("%s threw on rank %s: %s".formatted(function, rank, stackTrace));
    this.rank = rank;
  }

  /** Returns the rank that ran the function. */
  public int rank() {
    return rank;
  }
}
