package io.jccl.runtime.control;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;

/** What supervisors and the hub tell each other. */
sealed interface Notice {
  /** Either way: the sender is alive. */
  record Heartbeat() implements Notice {}

  /** Either way: the communicator has failed. */
  record Failed(Failure failure) implements Notice {}

  /** To the hub, which passes it on: what is everyone doing, around this call? */
  record Inquiry(long call) implements Notice {}

  /** To the hub: the answer to an inquiry. */
  record Answer(long call, Status status) implements Notice {}

  /**
   * From the hub: who holds things up.
   *
   * @param slowest the last call that all who answered have entered
   * @param laggards a clause on the ranks that have come no further
   * @param silent a clause on the ranks that did not answer, or nothing
   * @param whereabouts clauses on what each rank is doing
   */
  record Report(long slowest, String laggards, String silent, String whereabouts)
      implements Notice {}

  /**
   * To the hub, which passes it on: a rank will make no call after this one.
   *
   * @param blocks its {@link LaunchLog#endedBlocks}, which replays add to
   */
  record Closing(int rank, long call, long blocks) implements Notice {}

  /** To the hub: the sender has finished the call after which a rank is closing. */
  record Reached(long call, Status status) implements Notice {}

  /** From the hub: all ranks have, so one that closes may leave. */
  record Released() implements Notice {}

  /** From the hub: these ranks have closed. */
  record Departed(List<Integer> ranks) implements Notice {}

  /** From the hub: it leaves, as no two ranks remain. */
  record Ended() implements Notice {}

  /** To the hub for a peer, and from the hub on behalf of one: let us exchange messages. */
  record Knock(int peer, byte[] address) implements Notice {}

  /** To the hub: more of the timeline. */
  record Trace(String events) implements Notice {}

  default byte[] encode() {
    var out = new Message().text(getClass().getSimpleName());
    Message filled =
        switch (this) {
          case Heartbeat _, Released _, Ended _ -> out;
          case Departed(List<Integer> ranks) -> out.list(ranks, (_, rank) -> out.number(rank));
          case Knock(int peer, byte[] address) -> out.number(peer).bytes(address);
          case Trace(String events) -> out.text(events);
          case Failed(Failure failure) ->
              out.text(failure.kind().name())
                  .text(failure.reason())
                  .list(failure.ranks(), (_, rank) -> out.number(rank));
          case Inquiry(long call) -> out.number(call);
          case Answer(long call, Status status) -> status.writeTo(out.number(call));
          case Report(long slowest, String laggards, String silent, String whereabouts) ->
              out.number(slowest).text(laggards).text(silent).text(whereabouts);
          case Closing(int rank, long call, long blocks) ->
              out.number(rank).number(call).number(blocks);
          case Reached(long call, Status status) -> status.writeTo(out.number(call));
        };
    return filled.toBytes();
  }

  static Notice decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return switch (in.text()) {
      case "Heartbeat" -> new Heartbeat();
      case "Failed" ->
          new Failed(
              new Failure(
                  Failure.Kind.valueOf(in.text()),
                  in.text(),
                  in.list(Message.Reader::smallNumber),
                  null));
      case "Inquiry" -> new Inquiry(in.number());
      case "Answer" -> new Answer(in.number(), Status.read(in));
      case "Report" -> new Report(in.number(), in.text(), in.text(), in.text());
      case "Closing" -> new Closing(in.smallNumber(), in.number(), in.number());
      case "Reached" -> new Reached(in.number(), Status.read(in));
      case "Released" -> new Released();
      case "Departed" -> new Departed(in.list(Message.Reader::smallNumber));
      case "Knock" -> new Knock(in.smallNumber(), in.bytes());
      case "Trace" -> new Trace(in.text());
      case "Ended" -> new Ended();
      default -> throw new IllegalArgumentException("A peer sent a notice of no known kind.");
    };
  }
}
