package io.jccl.algorithms.schedule;

import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Operations that a GPU's thread block does between two barriers. It waits for all of their
 * incoming messages and for a free slot for each outgoing one, moves the data, and only then
 * signals any peer. A stage has at most one message to and one from each peer.
 *
 * @param moves independent of each other
 */
public record Stage(List<Move> moves) {
  /** How many messages may be on their way from one rank to another. */
  public static final int SLOTS = 4;

  /**
   * One pass over some blocks: the reduction of the sources, stored to every target.
   *
   * @param local null if the result is only sent
   * @param sends all of one form
   */
  public record Move(List<Operand> sources, @Nullable Local local, List<Remote> sends) {
    /** Returns the places of one local operand, whose lengths all operands share. */
    public List<Place> places() {
      return (local == null ? (Local) sources.getFirst() : local).places();
    }

    /** Returns the messages among its sources. */
    public List<Remote> receives() {
      return sources.stream().filter(Remote.class::isInstance).map(Remote.class::cast).toList();
    }
  }

  /** Returns a schedule's operations as stages, to be run in order. */
  public static List<Stage> of(Schedule schedule) {
    return new Fusion(schedule.operations()).stages();
  }

  public List<Remote> receives() {
    return moves.stream().flatMap(move -> move.receives().stream()).toList();
  }

  public List<Remote> sends() {
    return moves.stream().flatMap(move -> move.sends().stream()).toList();
  }
}
