package io.jccl.runtime.message;

import io.jccl.MismatchException;
import io.jccl.ReceiveRequest;
import io.jccl.Status;
import io.jccl.runtime.control.Patience;

/** A buffer that waits for a message, or for data from a window. */
final class Receive extends Operation implements ReceiveRequest {
  /** Of the message that it has taken. */
  Envelope envelope = Envelope.OF_NOBODY;

  Receive(Post post, Cargo cargo, int peer, int tag, Patience patience) {
    super(post, cargo, peer, tag, patience);
  }

  @Override
  void begin(Office office) {
    office.collectOwnMessages(peer);
    office.mailbox().post(this);
  }

  @Override
  public Status status() {
    await();
    return envelope;
  }

  /** Takes a message that matches or, if it does not fit the buffer, fails. */
  boolean takes(Envelope message) {
    long wanted = TypeCode.of(cargo.buffer().packing());
    boolean sameType =
        message.bytes() == 0 || TypeCode.matches(message.typeCode(), message.bytes(), wanted);
    if (sameType && message.bytes() <= cargo.bytes()) {
      // Its status counts the buffer's elements.
      envelope = new Envelope(message.source(), message.tag(), wanted, message.bytes());
      return true;
    }
    fail(
        () ->
            new MismatchException(
                "%s: the message is %s, and %s the buffer of %s. It has not been received."
                    .formatted(
                        this,
                        message,
                        sameType ? "too long for" : "of another type than",
                        cargo.buffer())));
    return false;
  }

  @Override
  public String toString() {
    return describe("receive from", peer, tag);
  }
}
