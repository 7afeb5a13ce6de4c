package io.jccl.runtime.message;

import io.jccl.Messages;
import org.jspecify.annotations.Nullable;

/** A look for a message. */
final class Probe implements Wait {
  private final int source;
  private final int tag;
  private @Nullable Envelope found;
  private boolean hopeless;

  Probe(int source, int tag) {
    this.source = source;
    this.tag = tag;
  }

  @Override
  public boolean isOver(Office office) {
    // Another thread may have received what was found, and this must not then wait for more.
    if (found != null) {
      return true;
    }
    office.collectOwnMessages(source);
    Mailbox.Arrival arrival = office.mailbox().find(source, tag);
    found = arrival == null ? null : arrival.envelope();
    for (int i = 0; found == null && i < office.acquainted().size(); i++) {
      Correspondent sender = office.acquainted().get(i);
      if (source == sender.peer() || source == Messages.ANY_SOURCE) {
        sender.askForMoreOffers();
      }
    }
    hopeless = found == null && office.hasLeft(source);
    return found != null || hopeless;
  }

  @Override
  public int peer() {
    return source;
  }

  /** Returns null if there is none yet, and throws if there never will be. */
  @Nullable Envelope result(Post post) {
    if (hopeless) {
      throw post.departure(this);
    }
    return found;
  }

  @Override
  public String toString() {
    return Operation.describe("probe of", source, tag);
  }
}
