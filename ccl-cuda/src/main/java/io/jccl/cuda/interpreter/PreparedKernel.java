package io.jccl.cuda.interpreter;

import io.jccl.Request;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.interpreter.KernelArguments.Turn;
import io.jccl.runtime.transport.TrafficCounters;
import java.util.function.BiConsumer;

/** The kernel of a collective call, with all that it needs but for its turn and its stream. */
interface PreparedKernel {
  /** One that follows no schedule, and whose traffic only the GPU knows. */
  record Plain(int channels, BiConsumer<Stream, Turn> launcher) implements PreparedKernel {
    @Override
    public void launch(Stream stream, Turn turn) {
      launcher.accept(stream, turn);
    }
  }

  /** Returns its thread blocks, which are as many on all ranks. */
  int channels();

  void launch(Stream stream, Turn turn);

  /** Precedes an eager launch. */
  default void noteRequest(Request request) {}

  default void addTo(TrafficCounters counters) {}
}
