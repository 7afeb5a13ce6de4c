package io.jccl.runtime.p2p;

import io.jccl.Messages;
import io.jccl.Status;
import java.util.function.Supplier;

/**
 * The status of a receive that a stream may not have come to yet.
 *
 * @param outcome waits for the message
 */
record PendingStatus(int namedSource, int namedTag, Supplier<Status> outcome) implements Status {
  static Status ofCaptured(int source, int tag) {
    return new PendingStatus(
        source,
        tag,
        () -> {
          throw new IllegalStateException(
              "The receive was captured, and each replay has a message of its own.");
        });
  }

  @Override
  public int source() {
    return namedSource == Messages.ANY_SOURCE ? outcome.get().source() : namedSource;
  }

  @Override
  public int tag() {
    return namedTag == Messages.ANY_TAG ? outcome.get().tag() : namedTag;
  }

  @Override
  public long count() {
    return outcome.get().count();
  }

  @Override
  public String toString() {
    return MessageRequest.describe("the message on a stream from", namedSource, namedTag);
  }
}
