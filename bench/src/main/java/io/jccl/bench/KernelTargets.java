package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Stream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;

/**
 * Times the CUDA mode kernel, and prints each figure beside its target. The first argument is the
 * size of the large allreduce. With a second, so many threads are ranks on GPU 0; without, this is
 * one rank of a job that has a GPU for each.
 */
public final class KernelTargets {
  private static final int SMALL_BYTES = 8 << 10;
  private static final int BATCH = 50;
  private static final int SAMPLES = 5;
  private static final double WARM_UP_SECONDS = 3;

  private final Communicator comm;
  private final DeviceStream stream;
  private final Collectives calls;
  private final Buffer input;
  private final Buffer output;
  private final Buffer small;

  private KernelTargets(Communicator comm, long bytes) {
    this.comm = comm;
    this.stream = comm.device().newStream();
    this.calls = comm.on(stream);
    this.input = comm.device().allocate(DataType.FLOAT32, bytes / Float.BYTES);
    this.output = comm.device().allocate(DataType.FLOAT32, bytes / Float.BYTES);
    this.small = comm.device().allocate(DataType.FLOAT32, SMALL_BYTES / Float.BYTES);
    calls.barrier();
  }

  public static void main(String[] args) throws IOException {
    long bytes = Long.parseLong(args[0]);
    if (args.length == 1) {
      run(Config.builder(), bytes, false);
      return;
    }
    int size = Integer.parseInt(args[1]);
    Path rendezvous = Files.createTempDirectory("jccl-targets");
    List<CompletableFuture<Void>> ranks = new ArrayList<>();
    for (int rank = 0; rank < size; rank++) {
      Config.Builder config =
          Config.builder()
              .rank(rank)
              .size(size)
              .rendezvous(rendezvous.toString())
              .interfaceAddress("127.0.0.1")
              .cudaDevice(0);
      ranks.add(
          CompletableFuture.runAsync(
              () -> run(config, bytes, true), Thread.ofPlatform().daemon()::start));
    }
    ranks.forEach(CompletableFuture::join);
    Files.delete(rendezvous);
  }

  private static void run(Config.Builder config, long bytes, boolean onOneGpu) {
    try (Communicator comm = Communicator.connect(config.cudaMode("kernel").build())) {
      new KernelTargets(comm, bytes).report(onOneGpu);
    }
  }

  private void report(boolean onOneGpu) {
    print(
        "%d ranks on %s %s; the targets are for %s",
        comm.size(),
        onOneGpu ? "one" : "one each of",
        comm.device().name(),
        onOneGpu ? "4 on one H100" : "8 on 8 H100s");
    atMost("host time for a call", 1e6 * median(this::hostSeconds), 5);
    try (DeviceGraph graph = stream.capture(this::repeatSmall)) {
      atMost(
          "8 KiB allreduce in a graph",
          1e6 * median(() -> seconds(() -> graph.launch(stream))) / BATCH,
          10);
    }
    double bytes = (double) input.count() * Float.BYTES;
    double large = median(() -> seconds(() -> calls.allReduce(input, output, ReduceOp.SUM)));
    double sentShare = (comm.size() - 1.0) / comm.size();
    String name = "allreduce of " + (long) bytes + " bytes";
    if (onOneGpu) {
      // A mesh reads and writes what it sends, once more what it receives, and all that it reduces.
      double moved = comm.size() * (4 * sentShare + 2) * bytes;
      double copy = median(() -> seconds(this::copyOnOneRank));
      atLeast(name, 100 * (moved / large) / (2 * bytes / copy), 70, "% of a copy's rate");
    } else {
      atLeast(name, 2 * sentShare * bytes / large / 1e9, 330, "GB/s on the bus");
    }
  }

  private void copyOnOneRank() {
    if (comm.rank() == 0) {
      stream.copy(input, output);
    }
  }

  private void repeatSmall() {
    for (int i = 0; i < BATCH; i++) {
      calls.allReduce(small, ReduceOp.SUM);
    }
  }

  private double hostSeconds() {
    comm.barrier();
    long start = System.nanoTime();
    repeatSmall();
    long issued = System.nanoTime();
    stream.synchronize();
    return (issued - start) / 1e9 / BATCH;
  }

  /** Returns the time of some work by the GPU's clock, so the host's share of it does not count. */
  private double seconds(Runnable work) {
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
  private double median(DoubleSupplier sample) {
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

  private void atMost(String name, double micros, int target) {
    print(
        "%-34s %10.1f us; target at most %d: %s",
        name, micros, target, micros <= target ? "met" : "MISSED");
  }

  private void atLeast(String name, double figure, int target, String unit) {
    print(
        "%-34s %10.1f %s; target at least %d: %s",
        name, figure, unit, target, figure >= target ? "met" : "MISSED");
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void print(String format, Object... values) {
    if (comm.rank() == 0) {
      System.out.println(String.format(Locale.ROOT, format, values));
    }
  }
}
