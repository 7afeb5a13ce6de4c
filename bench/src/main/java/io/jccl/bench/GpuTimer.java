package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Stream;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.DoubleSupplier;

/** Times work on all ranks' streams, and prints figures beside their targets. */
record GpuTimer(Communicator comm, DeviceStream stream) {
  private static final int SAMPLES = 5;
  private static final double WARM_UP_SECONDS = 3;

  /** Returns the time of some work by the GPU's clock, so the host's share of it does not count. */
  double seconds(Runnable work) {
    int runs = 4;
    try (Context context = Driver.gpus().get(comm.device().ordinal()).retainContext();
        Event start = Event.timed(context);
        Event end = Event.timed(context)) {
      Stream timed = Stream.wrap(context, stream.handle());
      comm.barrier();
      // While this one runs, the ranks fall into step and the timed ones are enqueued.
      work.run();
      timed.record(start);
      for (int i = 0; i < runs; i++) {
        work.run();
      }
      timed.record(end);
      stream.synchronize();
      return end.secondsSince(start) / runs;
    }
  }

  /** Returns the median of the slowest rank's figures, after a warm-up for the JIT. */
  double median(DoubleSupplier sample) {
    long start = System.nanoTime();
    while (slowest((System.nanoTime() - start) / 1e9) < WARM_UP_SECONDS) {
      var _ = sample.getAsDouble();
    }
    double[] samples = new double[SAMPLES];
    Arrays.setAll(samples, _ -> slowest(sample.getAsDouble()));
    Arrays.sort(samples);
    return samples[SAMPLES / 2];
  }

  private double slowest(double own) {
    double[] value = {own};
    comm.allReduce(Buffer.of(value), ReduceOp.MAX);
    return value[0];
  }

  void atMost(String name, double figure, double target, String unit) {
    print(
        "%-34s %10.2f %s; target at most %s: %s",
        name, figure, unit, target, figure <= target ? "met" : "MISSED");
  }

  void atLeast(String name, double figure, int target, String unit) {
    print(
        "%-34s %10.1f %s; target at least %d: %s",
        name, figure, unit, target, figure >= target ? "met" : "MISSED");
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  void print(String format, Object... values) {
    if (comm.rank() == 0) {
      System.out.println(String.format(Locale.ROOT, format, values));
    }
  }
}
