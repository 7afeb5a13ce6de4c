package io.jccl;

/**
 * A message that a {@link Messages#matchedProbe} has taken, so that no other receive can get it.
 */
public interface MatchedMessage extends Status {
  /**
   * Receives it, as {@link Messages#receive} does. After a {@link MismatchException} it is still
   * there.
   *
   * @throws IllegalStateException if it has been received already
   */
  Status receive(Buffer into);
}
