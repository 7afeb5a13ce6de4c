package io.jccl.cuda.execute;

import io.jccl.algorithms.schedule.Form;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.execute.Batch.Location;
import io.jccl.cuda.execute.Batch.Move;
import io.jccl.cuda.execute.Batch.Step;
import io.jccl.cuda.kernel.Finish;
import io.jccl.cuda.kernel.Operand;
import io.jccl.cuda.kernel.ReduceLauncher;
import io.jccl.cuda.kernel.Reduction;
import io.jccl.runtime.collective.plan.Precision;
import java.util.List;
import java.util.function.IntConsumer;

/** Enqueues the GPU's side of batches, one after another, for one thread at a time. */
final class KernelLauncher {
  private final Stream stream;
  private final ReduceLauncher reducer;
  private final ProgressCounters counters;
  private int packed;
  private int arrived;

  KernelLauncher(Stream stream, ReduceLauncher reducer, ProgressCounters counters) {
    this.stream = stream;
    this.reducer = reducer;
    this.counters = counters;
  }

  /**
   * Enqueues a batch.
   *
   * @param gate keeps what is enqueued next from running before {@link ProgressCounters arrived}
   *     has a value
   */
  void enqueue(Batch batch, Precision precision, IntConsumer gate) {
    // Messages of the batch before may still be leaving their slots.
    gate.accept(arrived);
    int awaited = 0;
    for (Step step : batch.steps()) {
      if (step.arrivals() > awaited) {
        awaited = step.arrivals();
        gate.accept(arrived + awaited);
      }
      step.moves().forEach(move -> enqueue(move, precision));
      if (step.packs()) {
        counters.enqueuePacked(stream, ++packed);
      }
    }
    counters.enqueuePacked(stream, ++packed);
    arrived += batch.incoming().size() + 1;
  }

  /** Gives the bits that the host's arithmetic gives. */
  private void enqueue(Move move, Precision precision) {
    Location target = move.target();
    Location first = move.sources().getFirst();
    boolean ends = target.form() == Form.RESULT && first.form() != Form.RESULT;
    boolean computes = ends || move.sources().size() > 1 || first.halvings() > 0;
    Finish finish = ends ? Finish.of(precision) : Finish.NONE;
    boolean changes = !finish.equals(Finish.NONE) || (computes && precision.converts());
    if (move.sources().size() == 1 && !changes && first.type() == target.type()) {
      if (first.address() != target.address()) {
        stream.copy(target.address(), first.address(), move.count() << first.type().shift());
      }
      return;
    }
    boolean roundsSources = computes && precision.roundsEachHop();
    List<Operand> sources =
        move.sources().stream().map(source -> operand(source, precision, roundsSources)).toList();
    Operand result = operand(target, precision, ends);
    reducer.enqueue(
        stream,
        new Reduction(precision.narrow(), precision.op(), result, sources, move.count(), finish));
  }

  private static Operand operand(Location location, Precision precision, boolean rounded) {
    if (location.type() == precision.narrow()) {
      return Operand.plain(location.address()).halved(location.halvings());
    }
    return rounded
        ? Operand.rounded(location.address()).halved(location.halvings())
        : Operand.wide(location.address());
  }
}
