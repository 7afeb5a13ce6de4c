package io.jccl.runtime.p2p;

import io.jccl.Messages;
import org.jspecify.annotations.Nullable;

/** A look for a message. */
final class Probe implements Wait {
  private final int source;
  private final int tag;
  private final boolean takes;
  private Mailbox.@Nullable Arrival found;
  private boolean hopeless;

  /** Makes one that may take the message out of the mailbox. */
  Probe(int source, int tag, boolean takes) {
    this.takes = takes;
    this.source = source;
    this.tag = tag;
  }

  @Override
  public boolean isOver(P2pState state) {
    // Another thread may have received what was found, and this must not then wait for more.
    if (found != null) {
      return true;
    }
    state.expect(source);
    if (!state.unready().isEmpty() && state.unready().awaits(source, tag)) {
      return false;
    }
    found = state.mailbox().find(source, tag);
    if (found != null && takes) {
      state.mailbox().take(found);
    }
    for (int i = 0; found == null && i < state.endpoints().size(); i++) {
      Endpoint sender = state.endpoints().get(i);
      if (source == sender.peer() || source == Messages.ANY_SOURCE) {
        sender.askForMoreOffers();
      }
    }
    hopeless = found == null && state.hasLeft(source);
    return found != null || hopeless;
  }

  @Override
  public int peer() {
    return source;
  }

  /** Returns null if there is none yet, and throws if there never will be. */
  Mailbox.@Nullable Arrival result(P2pEngine p2p) {
    if (hopeless) {
      throw p2p.departure(this);
    }
    return found;
  }

  @Override
  public String toString() {
    return MessageRequest.describe("probe of", source, tag);
  }
}
