package io.jccl.cuda.execute;

import io.jccl.algorithms.schedule.Form;
import io.jccl.spi.BuiltInType;
import java.util.List;

/**
 * A few rounds of a call, which are under way together. Each message has a slot of its own, so that
 * no send waits for its receiver, and the steps can be taken in order without deadlock.
 *
 * @param outgoing in the order in which the steps pack them
 * @param incoming in the order in which the steps need them
 */
record Batch(List<Step> steps, List<Message> outgoing, List<Message> incoming) {
  /**
   * One operation of the schedule, in one round.
   *
   * @param arrivals how many of the incoming messages must be there before it
   * @param packs whether it fills the next outgoing message
   */
  record Step(int arrivals, List<Move> moves, boolean packs) {}

  /** One copy or kernel: {@code target = sources[0] op sources[1] op ...}. */
  record Move(Location target, List<Location> sources, long count) {
    /** Returns whether another move takes up every operand where this one leaves off. */
    boolean leadsTo(Move next) {
      for (int i = 0; i < sources.size(); i++) {
        if (!sources.get(i).after(count).equals(next.sources.get(i))) {
          return false;
        }
      }
      return target.after(count).equals(next.target);
    }
  }

  /** Where some elements start, as the GPU addresses them. */
  record Location(long address, BuiltInType type, Form form, int halvings) {
    Location after(long elements) {
      return new Location(address + (elements << type.shift()), type, form, halvings);
    }
  }

  /**
   * One message.
   *
   * @param offset where its slot starts
   * @param first whether it is of the first round, which always has one, to show the fingerprint
   * @param privateCount added to the fingerprint: a count that only the two ends know, or 0
   */
  record Message(int peer, long offset, int bytes, boolean first, long privateCount) {}
}
