package io.jccl.runtime.recovery;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;

/**
 * The outcome of one round: who has survived, and what each had to say.
 *
 * @param ranks rising
 */
public record Decision(long round, List<Integer> ranks, List<String> votes) {
  static Decision read(Message.Reader in) {
    return new Decision(
        in.number(), in.list(Message.Reader::smallNumber), in.list(Message.Reader::text));
  }

  Message writeTo(Message out) {
    return out.number(round).list(ranks, (_, rank) -> out.number(rank)).list(votes, Message::text);
  }
}
