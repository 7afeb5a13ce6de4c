package io.jccl.runtime.control;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;

/**
 * All that a rank waits for, while none of its threads can go on. Ranks are the job's.
 *
 * @param stamp changes with anything that the rank does
 * @param isAtRest whether that holds of its JVM's other threads too
 */
record RankWaits(long stamp, boolean isAtRest, List<Wait> waits, List<Position> positions) {
  /** What would end a wait. */
  enum Need {
    /** All ranks enter the call of that number. */
    CALL,
    /** All ranks vote in the round of that number. */
    ROUND,
    /** That rank does something. */
    PEER,
    /** Any of so many other ranks does. */
    ANY,
    /** Another of this rank's waits ends. */
    LOCAL,
    /** Time passes. */
    NOTHING
  }

  /**
   * One wait.
   *
   * @param isFinal whether it is a close or an agreement, with which a thread gives its calls up
   * @param canFail whether a deadlock is ended by failing its communicator
   * @param text follows "rank 3 is"
   */
  record Wait(
      long communicator, Need need, long target, boolean isFinal, boolean canFail, String text) {}

  /**
   * How far the rank has come in one communicator.
   *
   * @param frames by peer, the frames of messages that have been sent to it, and received
   */
  record Position(
      long communicator, long calls, long rounds, boolean isClosing, List<Frames> frames) {}

  static RankWaits decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return new RankWaits(
        in.number(),
        in.flag(),
        in.list(
            _ ->
                new Wait(
                    in.number(),
                    in.choice(Need.values()),
                    in.number(),
                    in.flag(),
                    in.flag(),
                    in.text())),
        in.list(
            _ ->
                new Position(
                    in.number(),
                    in.number(),
                    in.number(),
                    in.flag(),
                    in.list(_ -> new Frames(in.smallNumber(), in.number(), in.number())))));
  }

  byte[] encode() {
    var out = new Message().number(stamp).flag(isAtRest);
    out.list(
        waits,
        (_, w) ->
            out.number(w.communicator)
                .number(w.need.ordinal())
                .number(w.target)
                .flag(w.isFinal)
                .flag(w.canFail)
                .text(w.text));
    out.list(
        positions,
        (_, p) ->
            out.number(p.communicator)
                .number(p.calls)
                .number(p.rounds)
                .flag(p.isClosing)
                .list(
                    p.frames,
                    (_, f) -> out.number(f.peer()).number(f.sent()).number(f.received())));
    return out.toBytes();
  }
}
