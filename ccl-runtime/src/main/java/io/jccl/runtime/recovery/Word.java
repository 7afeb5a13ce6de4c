package io.jccl.runtime.recovery;

import io.jccl.runtime.transport.socket.Message;
import java.util.Optional;

/** What a caller and a {@link Doorway} say to each other. */
sealed interface Word {
  /** To a door: tell me of this round's decision. */
  record Watch(long round) implements Word {}

  /**
   * Like a watch, to the door of the rank that the caller takes for the leader.
   *
   * @param proposal that of an earlier leader, which others may have gone on with
   */
  record Ballot(long round, String vote, Optional<Decision> proposal) implements Word {}

  /** From a door: its rank is alive. */
  record Heartbeat() implements Word {}

  /** From a door: keep this, in case I die. */
  record Proposal(Decision decision) implements Word {}

  /** From a door: all survivors have been sent this as a proposal, so it stands. */
  record Verdict(Decision decision) implements Word {}

  default byte[] encode() {
    var out = new Message().text(getClass().getSimpleName());
    Message filled =
        switch (this) {
          case Watch(long round) -> out.number(round);
          case Ballot(long round, String vote, Optional<Decision> proposal) ->
              out.number(round)
                  .text(vote)
                  .list(proposal.stream().toList(), (_, d) -> d.writeTo(out));
          case Heartbeat _ -> out;
          case Proposal(Decision decision) -> decision.writeTo(out);
          case Verdict(Decision decision) -> decision.writeTo(out);
        };
    return filled.toBytes();
  }

  static Word decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return switch (in.text()) {
      case "Watch" -> new Watch(in.number());
      case "Ballot" ->
          new Ballot(in.number(), in.text(), in.list(Decision::read).stream().findAny());
      case "Heartbeat" -> new Heartbeat();
      case "Proposal" -> new Proposal(Decision.read(in));
      case "Verdict" -> new Verdict(Decision.read(in));
      default -> throw new IllegalArgumentException("A peer said nothing known.");
    };
  }
}
