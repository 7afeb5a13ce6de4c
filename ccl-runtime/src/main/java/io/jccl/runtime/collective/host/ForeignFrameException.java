package io.jccl.runtime.collective.host;

/** A peer sent a frame that does not belong to this rank's call. None of it has been used. */
public final class ForeignFrameException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int peer;
  private final long expected;
  private final long found;

  public ForeignFrameException(int peer, long expected, long found) {
    super(null, null, false, false);
    this.peer = peer;
    this.expected = expected;
    this.found = found;
  }

  public int peer() {
    return peer;
  }

  public long expected() {
    return expected;
  }

  public long found() {
    return found;
  }
}
