package io.jccl.runtime.control;

import io.jccl.Straggler;
import io.jccl.runtime.control.Consensus.Decision;
import io.jccl.runtime.control.Consensus.Phase;
import io.jccl.runtime.control.LaunchLog.Launch;
import io.jccl.runtime.transport.socket.Message;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What ranks tell each other over their control connections. On the wire each follows the id of its
 * communicator, and starts with a tag. Ranks in it are that communicator's.
 */
sealed interface ControlMessage {
  void writeTo(Message out);

  /** Sends to the other ranks of one communicator, or of the job, each in order. */
  interface Sender {
    void send(int peer, ControlMessage message);
  }

  /** The sender is alive. */
  record Heartbeat() implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(0);
    }
  }

  /** These ranks are lost. They may include the sender, or the receiver. */
  record Lost(List<Loss> losses) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(1).list(losses, (_, loss) -> loss.writeTo(out));
    }
  }

  /** One round of an {@link AllGather}. */
  record Gathered(List<byte[]> values) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(2).list(values, Message::bytes);
    }
  }

  /** More of the timeline, for the rank that writes it. */
  record Trace(String events) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(3).text(events);
    }
  }

  /** Up a {@link Survey}'s tree: please ask all ranks about this topic. */
  record Inquiry(long topic) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(4).number(topic);
    }
  }

  /** Down the tree: answer within so many nanoseconds. */
  record Query(long serial, long topic, long budget) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(5).number(serial).number(topic).number(budget);
    }
  }

  /** Up the tree: the different answers, each with the ranks that gave it. */
  record Answers(long serial, Map<ByteBuffer, BitSet> ranks, BitSet silent)
      implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(6)
          .number(serial)
          .list(
              ranks.entrySet(), (_, each) -> out.bytes(each.getKey().array()).bits(each.getValue()))
          .bits(silent);
    }
  }

  /**
   * Down the tree: who holds things up.
   *
   * @param slowest the last call that all who answered have entered
   * @param laggards a clause on the ranks that have come no further
   * @param silent a clause on the ranks that did not answer, or nothing
   * @param activities clauses on what each rank is doing
   */
  record Report(long slowest, String laggards, String silent, String activities)
      implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(7).number(slowest).text(laggards).text(silent).text(activities);
    }
  }

  /**
   * Down the job's tree: these ranks wait for each other.
   *
   * @param endsAgreements whether nothing else would set them free
   */
  record Deadlock(BitSet ranks, boolean endsAgreements, String cycle) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(8).bits(ranks).flag(endsAgreements).text(cycle);
    }
  }

  /** All that the sender knows of a communicator's end. */
  record State(@Nullable Failure failure, @Nullable Closing closing, BitSet departed)
      implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(9).flag(failure != null);
      if (failure != null) {
        failure.writeTo(out);
      }
      out.flag(closing != null);
      if (closing != null) {
        closing.writeTo(out);
      }
      out.bits(departed);
    }
  }

  /** One round of the {@link CloseBarrier}. */
  record Reached(Closing closing, int round, long fingerprint, Launch lastLaunch)
      implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      closing.writeTo(out.number(10));
      lastLaunch.writeTo(out.number(round).number(fingerprint));
    }
  }

  /** The answer to anything for a communicator that the sender has closed. */
  record Gone() implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(11);
    }
  }

  /** Bytes for one of a communicator's channels. */
  record Data(int channel, byte[] bytes) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(12).number(channel).bytes(bytes);
    }
  }

  /**
   * One step of {@link Consensus}.
   *
   * @param absent the ranks that the sender counts out
   * @param acceptedIn how many were absent when the value was accepted; negative for mere votes
   */
  record Ballot(long round, Phase phase, BitSet absent, Decision value, int acceptedIn)
      implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      value.writeTo(out.number(13).number(round).number(phase.ordinal()).bits(absent));
      out.number(acceptedIn);
    }
  }

  /** Down the job's tree: who holds it up. */
  record Verdict(Optional<Straggler> straggler) implements ControlMessage {
    @Override
    public void writeTo(Message out) {
      out.number(14).flag(straggler.isPresent());
      straggler.ifPresent(
          found ->
              out.number(found.rank())
                  .number(found.lateness().toNanos())
                  .number(found.period().toNanos()));
    }
  }

  default byte[] encode(long communicator) {
    var out = new Message().number(communicator);
    writeTo(out);
    return out.toBytes();
  }

  /** Reads what follows the communicator's id. */
  static ControlMessage read(Message.Reader in) {
    return switch (in.smallNumber()) {
      case 0 -> new Heartbeat();
      case 1 -> new Lost(in.list(Loss::read));
      case 2 -> new Gathered(in.list(Message.Reader::bytes));
      case 3 -> new Trace(in.text());
      case 4 -> new Inquiry(in.number());
      case 5 -> new Query(in.number(), in.number(), in.number());
      case 6 -> new Answers(in.number(), readAnswers(in), in.bits());
      case 7 -> new Report(in.number(), in.text(), in.text(), in.text());
      case 8 -> new Deadlock(in.bits(), in.flag(), in.text());
      case 9 ->
          new State(
              in.flag() ? Failure.read(in) : null, in.flag() ? Closing.read(in) : null, in.bits());
      case 10 -> new Reached(Closing.read(in), in.smallNumber(), in.number(), Launch.read(in));
      case 11 -> new Gone();
      case 12 -> new Data(in.smallNumber(), in.bytes());
      case 13 ->
          new Ballot(
              in.number(),
              in.choice(Phase.values()),
              in.bits(),
              Decision.read(in),
              in.smallNumber());
      case 14 -> new Verdict(in.flag() ? Optional.of(readStraggler(in)) : Optional.empty());
      default -> throw new IllegalArgumentException("A peer sent a message with no known tag.");
    };
  }

  private static Straggler readStraggler(Message.Reader in) {
    return new Straggler(
        in.smallNumber(), Duration.ofNanos(in.number()), Duration.ofNanos(in.number()));
  }

  private static Map<ByteBuffer, BitSet> readAnswers(Message.Reader in) {
    Map<ByteBuffer, BitSet> ranks = new LinkedHashMap<>();
    in.list(_ -> Map.entry(ByteBuffer.wrap(in.bytes()), in.bits()))
        .forEach(each -> ranks.put(each.getKey(), each.getValue()));
    return ranks;
  }
}
