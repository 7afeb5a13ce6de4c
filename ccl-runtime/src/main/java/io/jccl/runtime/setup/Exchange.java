package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.rendezvous.Deadline;
import io.jccl.runtime.rendezvous.Star;
import io.jccl.runtime.transport.socket.Message;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The steps of a set-up that all ranks take together.
 *
 * @param self this rank, as messages name it
 * @param gather gives every rank the bytes of all
 */
public record Exchange(int rank, String self, Function<byte[], List<byte[]>> gather) {
  static Exchange over(Star star, Deadline deadline) {
    return new Exchange(
        star.rank(), star.names().get(star.rank()), own -> star.allGather(own, deadline));
  }

  /**
   * Each rank's result of a step that may fail on some.
   *
   * @param troubles empty where it did not
   */
  record Outcomes(List<byte[]> values, List<String> troubles) {
    /** Returns the trouble of the first of the given ranks that has any. */
    Optional<String> firstTrouble(IntStream ranks) {
      return ranks.mapToObj(troubles::get).filter(trouble -> !trouble.isEmpty()).findFirst();
    }
  }

  public List<byte[]> allGather(byte[] own) {
    return gather.apply(own);
  }

  /** Takes a step that fails with a {@link JcclException}, and tells all ranks how it went. */
  Outcomes attempt(Supplier<byte[]> step) {
    Message own;
    try {
      own = new Message().bytes(step.get()).text("");
    } catch (JcclException e) {
      own = new Message().bytes(new byte[0]).text(blame(e));
    }
    List<Message.Reader> all = allGather(own.toBytes()).stream().map(Message.Reader::new).toList();
    return new Outcomes(
        all.stream().map(Message.Reader::bytes).toList(),
        all.stream().map(Message.Reader::text).toList());
  }

  /** Takes a step, and returns all ranks' results or, if it fails on any, throws on all. */
  public List<byte[]> everywhere(String call, Supplier<byte[]> step) {
    return everywhere(step, trouble -> new JcclException(call + ": " + trouble));
  }

  /** Likewise, with an exception that is made of the first rank's trouble. */
  List<byte[]> everywhere(Supplier<byte[]> step, Function<String, JcclException> failure) {
    Outcomes outcomes = attempt(step);
    Optional<String> trouble = outcomes.firstTrouble(IntStream.range(0, outcomes.values.size()));
    if (trouble.isPresent()) {
      throw failure.apply(trouble.get());
    }
    return outcomes.values;
  }

  /** Returns a local exception's message in words that make sense on every rank. */
  String blame(RuntimeException trouble) {
    return "on " + self + ", " + trouble.getMessage();
  }
}
