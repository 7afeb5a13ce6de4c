package io.jccl.cuda.kernel;

import io.jccl.runtime.kernel.Tile;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/**
 * A reduction by the host's kernels, on a copy of the device memory that starts at {@code base}.
 */
record HostReduction(MemorySegment memory, long base, Reduction reduction) {
  void run() {
    Tile sum = Tile.of(reduction.type(), reduction.op());
    Tile term = Tile.of(reduction.type(), reduction.op());
    for (long first = 0; first < reduction.count(); first += sum.capacity()) {
      int count = (int) Math.min(sum.capacity(), reduction.count() - first);
      load(sum, reduction.sources().getFirst(), first, count);
      for (Operand source : reduction.sources().subList(1, reduction.sources().size())) {
        load(term, source, first, count);
        sum.combine(reduction.op(), term, count);
      }
      switch (reduction.finish()) {
        case Finish.None _ -> {}
        case Finish.Scale(double factor) -> sum.scale(factor, count);
        case Finish.Divide(int divisor) -> divide(sum, divisor, count);
      }
      BuiltInType stored = typeOf(reduction.target());
      round(sum, reduction.target(), count);
      sum.store(stored, bytesOf(reduction.target()), first << stored.shift(), count);
    }
  }

  MemorySegment bytesOf(Operand operand) {
    return memory.asSlice(
        operand.address() - base, reduction.count() * operand.elementBytes(reduction.type()));
  }

  /** The tile of a bitwise operator knows no arithmetic. */
  private void divide(Tile sum, int divisor, int count) {
    Tile quotients = Tile.of(reduction.type(), BuiltInOp.SUM);
    quotients.memory().copyFrom(sum.memory());
    quotients.divide(divisor, count);
    sum.memory().copyFrom(quotients.memory());
  }

  private void load(Tile tile, Operand source, long first, int count) {
    tile.load(typeOf(source), bytesOf(source), first << typeOf(source).shift(), count);
    round(tile, source, count);
  }

  private void round(Tile tile, Operand operand, int count) {
    if (reduction.type().isNarrowFloat() && operand.form() == Operand.Form.ROUNDED) {
      tile.round(count);
    }
  }

  private BuiltInType typeOf(Operand operand) {
    return operand.form() == Operand.Form.PLAIN ? reduction.type() : reduction.type().accumulator();
  }
}
