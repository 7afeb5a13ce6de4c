package io.jccl.runtime.p2p;

import io.jccl.Buffer;
import io.jccl.MatchedMessage;
import io.jccl.Messages;
import io.jccl.Status;
import org.jspecify.annotations.Nullable;

/** What a probe has found. If it has taken the message too, this is its {@link MatchedMessage}. */
final class ProbedMessage implements MatchedMessage {
  final Envelope envelope;
  private final MessageView view;
  private final Mailbox.@Nullable Arrival arrival;
  private boolean isReceived;

  /** Takes null for the message of {@link Messages#NOBODY}. */
  ProbedMessage(MessageView view, Mailbox.@Nullable Arrival arrival) {
    this.view = view;
    this.arrival = arrival;
    this.envelope = arrival == null ? Envelope.OF_NOBODY : arrival.envelope();
  }

  @Override
  public int source() {
    return envelope.source();
  }

  @Override
  public int tag() {
    return envelope.tag();
  }

  @Override
  public long count() {
    return envelope.count();
  }

  @Override
  public synchronized Status receive(Buffer into) {
    var _ = view.checkReceive(into, source(), tag());
    if (isReceived) {
      throw new IllegalStateException("The message has been received already: " + this + ".");
    }
    Receive receive = view.newReceive(into, source(), tag());
    receive.matched = arrival;
    view.p2p().perform(receive, view.timeout());
    isReceived = true;
    return receive.envelope;
  }

  @Override
  public String toString() {
    return envelope.toString();
  }
}
