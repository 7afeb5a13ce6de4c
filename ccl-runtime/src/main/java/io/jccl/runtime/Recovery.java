package io.jccl.runtime;

import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.runtime.recovery.Council;
import io.jccl.runtime.recovery.Decision;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calls that work on a communicator that has failed. */
final class Recovery {
  private static final String SUCCESS = "";

  /** So many attempts may fail in a row although nobody has died. */
  private static final int ATTEMPTS = 3;

  private final Parts parts;
  private final Council council;

  Recovery(Parts parts) {
    this.parts = parts;
    this.council = new Council(parts.wiring(), parts.door());
  }

  /** Does {@link Communicator#agree}. */
  boolean agree(boolean vote) {
    return !decide("agree", Boolean.toString(vote)).contains("false");
  }

  /** Does {@link Communicator#shrink}. A second round makes sure that all have connected. */
  Communicator shrink() {
    for (int failures = 0; ; ) {
      Decision survivors;
      CommunicatorImpl member = null;
      String trouble = SUCCESS;
      // Any rank may turn out to be the first survivor.
      try (Listener listener = Offspring.listen(parts)) {
        survivors = vote("shrink", Sockets.format(listener.address()));
        try {
          member = connect(survivors, listener);
        } catch (JcclException e) {
          trouble = String.valueOf(e.getMessage());
        }
      }
      Decision outcome = confirm(member, trouble);
      boolean sameRanks = outcome.ranks().equals(survivors.ranks());
      List<String> troubles = outcome.votes().stream().filter(v -> !v.equals(SUCCESS)).toList();
      if (member != null && sameRanks && troubles.isEmpty()) {
        return member;
      }
      discard(member);
      if (sameRanks && ++failures == ATTEMPTS) {
        throw new JcclException("shrink: " + troubles.getFirst());
      }
    }
  }

  private CommunicatorImpl connect(Decision survivors, Listener listener) {
    try (Council.Lookout lookout = council.lookout()) {
      return new Offspring(parts, "/shrunk" + survivors.round(), survivors.ranks())
          .connect(Sockets.parse(votesOf("shrink", survivors).getFirst()), listener, lookout);
    }
  }

  private Decision confirm(@Nullable CommunicatorImpl member, String trouble) {
    try {
      return council.decide("shrink", trouble);
    } catch (RuntimeException e) {
      discard(member);
      throw e;
    }
  }

  private List<String> decide(String call, String vote) {
    return votesOf(call, vote(call, vote));
  }

  private Decision vote(String call, String vote) {
    parts.supervisor().acknowledge();
    Decision decision = council.decide(call, call + " " + vote);
    for (int i = 0; i < decision.votes().size(); i++) {
      if (!decision.votes().get(i).startsWith(call)) {
        throw new MismatchException(
            "%s: rank %s called %s instead."
                .formatted(
                    call, decision.ranks().get(i), call.equals("agree") ? "shrink" : "agree"));
      }
    }
    return decision;
  }

  private static List<String> votesOf(String call, Decision decision) {
    return decision.votes().stream().map(vote -> vote.substring(call.length() + 1)).toList();
  }

  private static void discard(@Nullable CommunicatorImpl member) {
    if (member != null) {
      member.abort("not all survivors could connect");
      member.close();
    }
  }
}
