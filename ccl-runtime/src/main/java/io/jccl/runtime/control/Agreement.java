package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.runtime.control.Consensus.Decision;
import io.jccl.runtime.control.Consensus.Vote;
import io.jccl.runtime.control.ControlMessage.Ballot;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A thread's wait for a communicator's {@link Consensus}, which works whatever has failed. */
public final class Agreement {
  private final ControlPlane control;
  private final RankMap ranks;
  private final CommunicatorState state;
  private final ControlMessage.Sender network;
  private final Consensus consensus;
  private final Object oneCaller = new Object();
  private @Nullable String call;
  private long start;
  private @Nullable String deadlock;

  Agreement(
      ControlPlane control, RankMap ranks, CommunicatorState state, ControlMessage.Sender network) {
    this.control = control;
    this.ranks = ranks;
    this.state = state;
    this.network = network;
    this.consensus =
        new Consensus(
            ranks.rank(),
            ranks.size(),
            network,
            peer -> control.isConfirmedLost(ranks.jobRank(peer)));
  }

  /** Does {@link io.jccl.Communicator#agree}. */
  public boolean agree(boolean yes, Timeout timeout) {
    return decide("agree", new Vote(yes, ranks.rank(), -1, 0), timeout).votes().yes();
  }

  /**
   * Returns who has survived, and an id for their communicator, given one that this rank offers.
   */
  public Decision shrink(long id, Timeout timeout) {
    return decide("shrink", new Vote(true, -1, ranks.rank(), id), timeout);
  }

  void receive(int from, Ballot ballot) {
    consensus.receive(from, ballot);
  }

  void advance() {
    if (consensus.rounds() > 0) {
      var absent = (BitSet) state.gone().clone();
      absent.or(state.departed());
      consensus.advance(absent);
    }
  }

  long rounds() {
    return consensus.rounds();
  }

  /** Returns the name of the call that is waiting, if one is. */
  @Nullable String call() {
    return call;
  }

  /** Returns when that call began; negative if there is none. */
  long start() {
    return call == null ? -1 : start;
  }

  void noteDeadlock(String reason) {
    deadlock = reason;
  }

  private Decision decide(String name, Vote vote, Timeout timeout) {
    Decision decision;
    synchronized (oneCaller) {
      synchronized (control) {
        try {
          decision = await(name, vote, timeout);
        } finally {
          call = null;
          state.setAgreeing(false);
          state.acknowledge();
        }
      }
    }
    int other = vote.agreeing() < 0 ? decision.votes().agreeing() : decision.votes().shrinking();
    if (other >= 0) {
      throw new MismatchException(
          "%s: rank %s called %s instead."
              .formatted(name, other, vote.agreeing() < 0 ? "agree" : "shrink"));
    }
    return decision;
  }

  private Decision await(String name, Vote vote, Timeout timeout) {
    call = name;
    start = control.now();
    deadlock = null;
    state.setAgreeing(true);
    state.spread(network);
    long round = consensus.vote(vote);
    advance();
    control.await(
        () ->
            consensus.decision(round) != null
                || control.ownLoss() != null
                || deadlock != null
                || control.now() - start > timeout.nanos(),
        () -> {
          throw new JcclException(
              name + ": the thread was interrupted while it waited for other ranks.");
        });
    Decision decision = consensus.decision(round);
    if (decision != null) {
      return decision;
    }
    throw whyUndecided(name);
  }

  private JcclException whyUndecided(String name) {
    String self = ranks.nameOf(ranks.rank());
    Loss own = control.ownLoss();
    if (own != null) {
      return new RankFailedException(
          "%s: the other ranks have gone on without %s. %s"
              .formatted(name, self, own.describe(ranks::nameOfJobRank)),
          Set.of(ranks.rank()));
    }
    if (deadlock != null) {
      return new JcclTimeoutException(name + ": " + deadlock);
    }
    List<Integer> awaited = consensus.awaited();
    String complaint =
        awaited.stream().allMatch(consensus::isLeaf)
            ? "is alive, but has not made that call"
            : "has not heard from all survivors";
    return new JcclTimeoutException(
        "%s: %s timed out, since %s %s."
            .formatted(
                name,
                self,
                RankList.of(awaited.isEmpty() ? List.of(ranks.rank()) : awaited, ranks::nameOf),
                complaint));
  }
}
