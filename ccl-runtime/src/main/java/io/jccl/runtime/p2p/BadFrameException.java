package io.jccl.runtime.p2p;

/** A peer has sent what the protocol does not allow. */
public final class BadFrameException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BadFrameException(String complaint) {
    super("a frame " + complaint);
  }

  public static void unless(boolean condition, String complaint) {
    if (!condition) {
      throw new BadFrameException(complaint);
    }
  }
}
