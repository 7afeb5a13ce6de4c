package io.jccl.algorithms.schedule;

import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Stage.Move;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Groups operations into {@link Stage stages}, so that neighbouring messages share a fence, and
 * data that is both kept and sent is read once. No send comes to wait for a receive that was
 * written after it.
 */
final class Fusion {
  private final List<StageBuilder> stages = new ArrayList<>();

  /** By operation. */
  private final List<MoveBuilder> moves = new ArrayList<>();

  private static final class StageBuilder {
    final List<MoveBuilder> moves = new ArrayList<>();

    /** The moves, by the blocks that hold their results. */
    final Map<Operand, MoveBuilder> byResult = new HashMap<>();

    boolean sends;
  }

  /** A move, with the operation that began it and that one's index. */
  private record MoveBuilder(int stage, int index, Operation first, List<Remote> sends) {
    Move build() {
      Local local = first.target() instanceof Local target ? target : null;
      return new Move(first.sources(), local, List.copyOf(sends));
    }
  }

  Fusion(List<Operation> operations) {
    for (Operation operation : operations) {
      moves.add(
          operation.target() instanceof Remote to ? addSend(operation, to) : addLocal(operation));
    }
  }

  List<Stage> stages() {
    return stages.stream()
        .map(stage -> new Stage(stage.moves.stream().map(MoveBuilder::build).toList()))
        .toList();
  }

  private MoveBuilder addLocal(Operation operation) {
    int last = stages.size() - 1;
    boolean receives = operation.sources().stream().anyMatch(Remote.class::isInstance);
    boolean joins = earliestStage(operation) <= last && !(receives && stages.get(last).sends);
    return newMove(joins ? last : last + 1, operation, operation.target());
  }

  private MoveBuilder addSend(Operation send, Remote to) {
    int last = stages.size() - 1;
    // A send may pass the receives before it, as in an all-to-all that alternates the two.
    int first = last > 0 && !stages.get(last).sends ? last - 1 : Math.max(last, 0);
    int stage = Math.max(first, earliestStage(send));
    MoveBuilder move = moveToExtend(Math.min(stage, last), send, to);
    if (move == null) {
      move = newMove(stage, send, send.sources().getFirst());
    }
    move.sends.add(to);
    stages.get(move.stage).sends = true;
    return move;
  }

  /** Returns the move of a stage that has what a send needs in hand, if the send can join it. */
  private @Nullable MoveBuilder moveToExtend(int stage, Operation send, Remote to) {
    MoveBuilder move = stage < 0 ? null : stages.get(stage).byResult.get(send.sources().getFirst());
    if (move == null || (!move.sends.isEmpty() && move.sends.getFirst().form() != to.form())) {
      return null;
    }
    for (int earlier : send.after()) {
      boolean isProducer = move.first.target() instanceof Local && earlier == move.index;
      if (moves.get(earlier).stage >= stage && !isProducer) {
        return null;
      }
    }
    return move;
  }

  private int earliestStage(Operation operation) {
    return operation.after().stream().mapToInt(i -> moves.get(i).stage + 1).max().orElse(0);
  }

  private MoveBuilder newMove(int stage, Operation operation, Operand result) {
    if (stage == stages.size()) {
      stages.add(new StageBuilder());
    }
    var move = new MoveBuilder(stage, moves.size(), operation, new ArrayList<>());
    stages.get(stage).moves.add(move);
    stages.get(stage).byResult.put(result, move);
    return move;
  }
}
