package io.jccl.runtime.control;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.control.ControlMessage.Ballot;
import io.jccl.runtime.transport.socket.Message;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Agreement among the ranks that are left, in numbered rounds. Votes go up the {@link Overlay}'s
 * tree, a proposal down, acknowledgements up and the decision down. Whenever a rank is lost, the
 * round starts again on the new tree, whose root must take the latest proposal that any rank has
 * accepted. Since a decision needs every rank's acknowledgement, no later one can differ.
 *
 * <p>It is a state machine, with no thread, socket or clock of its own.
 */
public final class Consensus {
  private static final int MERE_VOTES = -1;

  private final int rank;
  private final int size;
  private final ControlMessage.Sender network;
  private final IntPredicate isConfirmedLost;
  private final Deque<Vote> votes = new ArrayDeque<>();
  private final Map<Integer, Ballot> latest = new HashMap<>();
  private final BitSet informed = new BitSet();
  private BitSet absent = new BitSet();
  private int parent = Overlay.NONE;
  private List<Integer> children = List.of();

  /** What this rank sends or waits for next; null until its tree has been worked out. */
  private @Nullable Phase phase;

  private @Nullable Ballot accepted;
  private @Nullable Ballot decided;
  private long rounds;

  enum Phase {
    VOTE,
    PROPOSE,
    ACKNOWLEDGE,
    DECIDE
  }

  /**
   * What one rank says in a round, or several.
   *
   * @param agreeing a rank that has called agree, or -1
   * @param shrinking likewise
   * @param id for a new communicator
   */
  public record Vote(boolean yes, int agreeing, int shrinking, long id) {
    Vote and(Vote other) {
      return new Vote(
          yes && other.yes,
          Math.max(agreeing, other.agreeing),
          Math.max(shrinking, other.shrinking),
          Math.min(id, other.id));
    }
  }

  /** The votes of all ranks but the absent. */
  public record Decision(Vote votes, BitSet absent) {
    static Decision read(Message.Reader in) {
      return new Decision(
          new Vote(in.flag(), in.smallNumber(), in.smallNumber(), in.number()), in.bits());
    }

    void writeTo(Message out) {
      out.flag(votes.yes)
          .number(votes.agreeing)
          .number(votes.shrinking)
          .number(votes.id)
          .bits(absent);
    }
  }

  /** Takes {@link FailureDetector#isConfirmed}, which ranks without a majority have to ask. */
  Consensus(int rank, int size, ControlMessage.Sender network, IntPredicate isConfirmedLost) {
    this.rank = rank;
    this.size = size;
    this.network = network;
    this.isConfirmedLost = isConfirmedLost;
  }

  /** Casts this rank's vote in its next round, and returns the round's number. */
  long vote(Vote vote) {
    votes.add(vote);
    return ++rounds;
  }

  /** Returns how many rounds this rank has voted in. */
  long rounds() {
    return rounds;
  }

  /** Returns a round's decision, if that is the last one made. */
  @Nullable Decision decision(long round) {
    return decided != null && decided.round() == round ? decided.value() : null;
  }

  /** Returns the children whose votes have not come or, failing those, the parent. */
  List<Integer> awaited() {
    List<Integer> missing =
        children.stream().filter(child -> ballotOf(child, Phase.VOTE) == null).toList();
    if (phase == Phase.VOTE && !missing.isEmpty()) {
      return missing;
    }
    return parent == Overlay.NONE ? children : List.of(parent);
  }

  /** Returns whether a rank waits for nobody else's vote. */
  boolean isLeaf(int other) {
    return Overlay.children(other, size, absent).isEmpty();
  }

  void receive(int from, Ballot ballot) {
    if (ballot.phase() == Phase.DECIDE) {
      if (ballot.round() == round() && !votes.isEmpty()) {
        decide(ballot, from);
      }
    } else if (decided != null && ballot.round() <= decided.round()) {
      network.send(from, decided);
    } else {
      latest.put(from, ballot);
    }
  }

  /** Does all that can be done, given the ranks that are lost or have closed. */
  void advance(BitSet nowAbsent) {
    if (rounds == 0 || nowAbsent.get(rank)) {
      return;
    }
    if (phase == null || !absent.equals(nowAbsent)) {
      absent = (BitSet) nowAbsent.clone();
      parent = Overlay.parent(rank, absent);
      children = Overlay.children(rank, size, absent);
      phase = Phase.VOTE;
      announceDecision();
    }
    for (boolean moved = true; moved && !votes.isEmpty(); ) {
      moved =
          switch (requireNonNull(phase)) {
            case VOTE -> gatherVotes();
            case PROPOSE -> takeProposal();
            case ACKNOWLEDGE -> gatherAcknowledgements();
            case DECIDE -> false;
          };
    }
  }

  private boolean gatherVotes() {
    Vote sum = votes.getFirst();
    Ballot best = accepted;
    for (int child : children) {
      Ballot ballot = ballotOf(child, Phase.VOTE);
      if (ballot == null) {
        return false;
      }
      sum = sum.and(ballot.value().votes());
      best = ballot.acceptedIn() > (best == null ? MERE_VOTES : best.acceptedIn()) ? ballot : best;
    }
    Decision value = best == null ? new Decision(sum, absent) : best.value();
    if (parent == Overlay.NONE) {
      accept(value);
    } else {
      int acceptedIn = best == null ? MERE_VOTES : best.acceptedIn();
      network.send(parent, new Ballot(round(), Phase.VOTE, absent, value, acceptedIn));
      phase = Phase.PROPOSE;
    }
    return true;
  }

  private boolean takeProposal() {
    Ballot proposal = ballotOf(parent, Phase.PROPOSE);
    if (proposal != null) {
      accept(proposal.value());
    }
    return proposal != null;
  }

  private void accept(Decision value) {
    var proposal = new Ballot(round(), Phase.PROPOSE, absent, value, absent.cardinality());
    accepted = proposal;
    children.forEach(child -> network.send(child, proposal));
    phase = Phase.ACKNOWLEDGE;
  }

  private boolean gatherAcknowledgements() {
    // Two majorities have a rank in common. Fewer ranks must see that the others are out of reach.
    boolean mayDecide =
        2 * absent.cardinality() < size
            || absent.stream().filter(isConfirmedLost.negate()).count() == 0;
    if (!mayDecide || children.stream().anyMatch(c -> ballotOf(c, Phase.ACKNOWLEDGE) == null)) {
      return false;
    }
    Decision value = requireNonNull(accepted).value();
    if (parent == Overlay.NONE) {
      decide(new Ballot(round(), Phase.DECIDE, absent, value, 0), rank);
    } else {
      network.send(parent, new Ballot(round(), Phase.ACKNOWLEDGE, absent, value, 0));
      phase = Phase.DECIDE;
    }
    return true;
  }

  private void decide(Ballot decision, int source) {
    decided = decision;
    accepted = null;
    votes.removeFirst();
    phase = Phase.VOTE;
    informed.clear();
    informed.set(source);
    announceDecision();
  }

  /** A rank that is new beside this one in the tree may have missed the last decision. */
  private void announceDecision() {
    Ballot last = decided;
    for (int other : Stream.concat(children.stream(), Stream.of(parent)).toList()) {
      if (last != null && other != Overlay.NONE && !informed.get(other)) {
        informed.set(other);
        network.send(other, last);
      }
    }
  }

  private @Nullable Ballot ballotOf(int sender, Phase wanted) {
    Ballot ballot = latest.get(sender);
    return ballot != null
            && ballot.round() == round()
            && ballot.phase() == wanted
            && ballot.absent().equals(absent)
        ? ballot
        : null;
  }

  private long round() {
    return decided == null ? 1 : decided.round() + 1;
  }
}
