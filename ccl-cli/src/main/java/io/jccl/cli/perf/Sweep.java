package io.jccl.cli.perf;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Everything that one run measures.
 *
 * @param sizes ascending, in bytes of a call's largest buffer
 * @param root empty for each rank in turn
 */
public record Sweep(
    MeasuredCollective operation,
    List<Long> sizes,
    List<BuiltInType> types,
    List<BuiltInOp> operators,
    OptionalInt root,
    Place place,
    Effort effort) {
  /**
   * How many calls go into one figure.
   *
   * @param calls the timed ones; empty to choose by the time that a call takes
   * @param checks further calls, whose results are checked
   * @param graphLaunches how often a graph of the timed calls is launched; 0 to make them eagerly
   */
  public record Effort(
      OptionalInt calls, int warmUpCalls, double warmUpSeconds, int checks, int graphLaunches) {}

  /** Returns the calls to measure on one type, in the order of their rows. */
  List<Call> calls(BuiltInType type, int ranks) {
    if (operation == MeasuredCollective.BARRIER) {
      Call barrier = new Call(operation, type, BuiltInOp.SUM, 0, ranks, 0);
      return type == types.getFirst() ? List.of(barrier) : List.of();
    }
    List<Integer> roots =
        operation.hasRoot() && root.isEmpty()
            ? IntStream.range(0, ranks).boxed().toList()
            : List.of(root.orElse(0));
    List<Call> calls = new ArrayList<>();
    for (BuiltInOp op : operation.reduces() ? operators : List.of(BuiltInOp.SUM)) {
      if (operation.accepts(type, op)) {
        for (int from : roots) {
          sizes.forEach(size -> calls.add(Call.ofSize(operation, type, op, from, ranks, size)));
        }
      }
    }
    return calls;
  }
}
