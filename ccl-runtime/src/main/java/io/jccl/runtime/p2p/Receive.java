package io.jccl.runtime.p2p;

import io.jccl.MismatchException;
import io.jccl.ReceiveRequest;
import io.jccl.Status;
import io.jccl.runtime.control.Timeout;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** A buffer that waits for a message, or for data from a window. */
final class Receive extends MessageRequest implements ReceiveRequest {
  /** Of the message that it has taken. */
  Envelope envelope = Envelope.OF_NOBODY;

  /** The message that it is for, if a probe has taken one. */
  Mailbox.@Nullable Arrival matched;

  Receive(P2pEngine p2p, Payload payload, int peer, int tag, Timeout timeout) {
    super(p2p, payload, peer, tag, timeout);
  }

  @Override
  void begin(P2pState state) {
    if (matched == null) {
      state.expect(peer);
      state.mailbox().post(this);
    } else if (takes(matched.envelope())) {
      matched.from().deliver(matched, this);
    }
  }

  @Override
  public boolean cancel() {
    boolean[] isWithdrawn = {false};
    p2p.withState(
        state -> {
          isWithdrawn[0] = !hasEnded() && state.withdraw(this);
          if (isWithdrawn[0]) {
            fail(() -> new CancellationException(this + " was cancelled."));
          }
        });
    return isWithdrawn[0];
  }

  @Override
  public Status status() {
    await();
    return envelope;
  }

  /** Takes a message that matches or, if it does not fit the buffer, fails. */
  boolean takes(Envelope message) {
    long wanted = TypeCode.of(payload.buffer().packing());
    boolean sameType =
        message.bytes() == 0 || TypeCode.matches(message.typeCode(), message.bytes(), wanted);
    if (sameType && message.bytes() <= payload.bytes()) {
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
                        payload.buffer())));
    return false;
  }

  @Override
  public String toString() {
    return describe("receive from", peer, tag);
  }
}
