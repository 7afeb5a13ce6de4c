package io.jccl.cuda.kernel;

import io.jccl.cuda.kernel.Operand.Form;
import io.jccl.runtime.kernel.Kernels;
import io.jccl.runtime.kernel.Mapper;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A reduction by the host's kernels, on a copy of the device memory that starts at {@code base}.
 */
record HostReduction(MemorySegment memory, long base, Reduction reduction) {
  void run() {
    BuiltInType accumulator = reduction.type().accumulator();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment result = load(reduction.sources().getFirst(), arena);
      for (Operand source : reduction.sources().subList(1, reduction.sources().size())) {
        Kernels.combiner(accumulator, reduction.op())
            .combine(result, 0, result, 0, load(source, arena), 0, reduction.count());
      }
      switch (reduction.finish()) {
        case Finish.None _ -> {}
        case Finish.Scale(double factor) ->
            map(Kernels.scaler(accumulator, factor), result, result);
        case Finish.Divide(int divisor) ->
            map(Kernels.divider(accumulator, divisor), result, result);
      }
      if (isNarrow(reduction.target(), Form.PLAIN)) {
        map(Kernels.narrower(reduction.type()), bytesOf(reduction.target()), result);
      } else {
        bytesOf(reduction.target()).copyFrom(rounded(reduction.target(), result, arena));
      }
    }
  }

  MemorySegment bytesOf(Operand operand) {
    return memory.asSlice(
        operand.address() - base, reduction.count() * operand.elementBytes(reduction.type()));
  }

  private MemorySegment load(Operand source, Arena arena) {
    MemorySegment values =
        arena.allocate(reduction.count() * reduction.type().accumulator().byteSize());
    if (isNarrow(source, Form.PLAIN)) {
      map(Kernels.widener(reduction.type()), values, bytesOf(source));
      return values;
    }
    return rounded(source, values.copyFrom(bytesOf(source)), arena);
  }

  private MemorySegment rounded(Operand operand, MemorySegment values, Arena arena) {
    if (isNarrow(operand, Form.ROUNDED)) {
      MemorySegment codes = arena.allocate(values.byteSize());
      map(Kernels.narrower(reduction.type()), codes, values);
      map(Kernels.widener(reduction.type()), values, codes);
    }
    return values;
  }

  private boolean isNarrow(Operand operand, Form form) {
    return reduction.type().isNarrowFloat() && operand.form() == form;
  }

  private void map(Mapper mapper, MemorySegment out, MemorySegment in) {
    mapper.map(out, 0, in, 0, reduction.count());
  }
}
