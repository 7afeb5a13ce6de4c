package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Times the CUDA mode kernel, and prints each figure beside its target. The first argument is the
 * size of the large allreduce. With a second, so many threads are ranks on GPU 0; without, this is
 * one rank of a job that has a GPU for each.
 */
public final class KernelTargets {
  private static final int SMALL_BYTES = 8 << 10;
  private static final int BATCH = 50;

  private final Communicator comm;
  private final DeviceStream stream;
  private final GpuTimer timer;
  private final Collectives calls;
  private final Buffer input;
  private final Buffer output;
  private final Buffer small;

  private KernelTargets(Communicator comm, long bytes) {
    this.comm = comm;
    this.stream = comm.device().newStream();
    this.timer = new GpuTimer(comm, stream);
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
    timer.print(
        "%d ranks on %s %s; the targets are for %s",
        comm.size(),
        onOneGpu ? "one" : "one each of",
        comm.device().name(),
        onOneGpu ? "4 on one H100" : "8 on 8 H100s");
    timer.atMost("host time for a call", 1e6 * timer.median(this::hostSeconds), 5, "us");
    try (DeviceGraph graph = stream.capture(this::repeatSmall)) {
      timer.atMost(
          "8 KiB allreduce in a graph",
          1e6 * timer.median(() -> timer.seconds(() -> graph.launch(stream))) / BATCH,
          10,
          "us");
    }
    double bytes = (double) input.count() * Float.BYTES;
    double large =
        timer.median(() -> timer.seconds(() -> calls.allReduce(input, output, ReduceOp.SUM)));
    double sentShare = (comm.size() - 1.0) / comm.size();
    String name = "allreduce of " + (long) bytes + " bytes";
    if (onOneGpu) {
      // A mesh reads and writes what it sends, once more what it receives, and all that it reduces.
      double moved = comm.size() * (4 * sentShare + 2) * bytes;
      double copy = timer.median(() -> timer.seconds(this::copyOnOneRank));
      timer.atLeast(name, 100 * (moved / large) / (2 * bytes / copy), 70, "% of a copy's rate");
    } else {
      timer.atLeast(name, 2 * sentShare * bytes / large / 1e9, 330, "GB/s on the bus");
    }
    ExpertTargets.report(timer, (long) bytes);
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
}
