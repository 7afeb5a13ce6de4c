package io.jccl;

/** A receive in flight. Any thread may use it, and it fails as {@link Messages} says. */
public interface ReceiveRequest extends Request {
  /** Does {@link #await()}, and describes the message. */
  Status status();

  /**
   * Withdraws the receive unless a message has matched it, and returns whether it did. The buffer
   * is then untouched, and {@link #await()} throws a {@link
   * java.util.concurrent.CancellationException}.
   */
  default boolean cancel() {
    return false;
  }
}
