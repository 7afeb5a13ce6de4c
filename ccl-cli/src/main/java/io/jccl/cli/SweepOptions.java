package io.jccl.cli;

import io.jccl.cli.perf.MeasuredCollective;
import io.jccl.cli.perf.Names;
import io.jccl.cli.perf.Place;
import io.jccl.cli.perf.Sweep;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code jccl perf} measures, under the flags of nccl-tests. */
final class SweepOptions {
  private static final int MOST_SIZES = 100_000;

  @Parameters(
      paramLabel = "OP",
      description =
          "allreduce, reduce, broadcast, allgather, reducescatter, gather, scatter, alltoall, alltoallv, sendrecv, scan or barrier.")
  String operation = "";

  @Option(
      names = {"-b", "--minbytes"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "The first size, such as 8, 64K or 1GiB. Default: 8.")
  @Nullable Long minBytes;

  @Option(
      names = {"-e", "--maxbytes"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "The last size. Default: 32M.")
  @Nullable Long maxBytes;

  @Option(
      names = {"-f", "--stepfactor"},
      paramLabel = "N",
      description = "The factor between sizes; 1 for steps of -i, or of 1M. Default: 2.")
  @Nullable Integer factor;

  @Option(
      names = {"-i", "--stepbytes"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "A fixed step between sizes, instead of a factor.")
  @Nullable Long step;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "N",
      description = "Timed calls. Default: enough for 50 ms, and at least 20.")
  @Nullable Integer calls;

  @Option(
      names = {"-w", "--warmup_iters"},
      paramLabel = "N",
      description = "Untimed calls before them, at least. Default: 1.")
  int warmUpCalls = 1;

  @Option(
      names = "--jit-warmup",
      paramLabel = "SECONDS",
      description = "Untimed calls last this long, the first time ten times as long. Default: 0.2.")
  double warmUpSeconds = 0.2;

  @Option(
      names = {"-d", "--datatype"},
      paramLabel = "TYPE",
      description = "A type such as int32, half or bfloat16, or all. Default: float.")
  String type = "float";

  @Option(
      names = {"-o", "--op"},
      paramLabel = "REDOP",
      description = "sum, prod, min, max, avg, and, or, xor, or all. Default: sum.")
  String operator = "sum";

  @Option(
      names = {"-r", "--root"},
      paramLabel = "RANK",
      description = "The root, or all. Default: 0.")
  String root = "0";

  @Option(
      names = {"-c", "--check"},
      paramLabel = "N",
      description = "Calls whose every element is checked; 0 for none. Default: 1.")
  int checks = 1;

  @Option(
      names = "--buffers",
      paramLabel = "PLACE",
      description = "native, heap, shared or device. Default: native.")
  @Nullable String place;

  @Option(
      names = {"-G", "--cudagraph"},
      paramLabel = "N",
      description =
          "Captures the timed calls in a CUDA graph, and launches it N times. Implies --buffers device.")
  int graphLaunches;

  @Option(
      names = {"-g", "--ngpus"},
      paramLabel = "1",
      description = "GPUs for each thread. Start a rank for each GPU instead.")
  int gpus = 1;

  @Option(
      names = {"-t", "--nthreads"},
      paramLabel = "1",
      description = "Threads in each process.")
  int threads = 1;

  @Option(
      names = {"-z", "--blocking"},
      paramLabel = "0",
      description = "Whether to synchronise after each call.")
  int blocking;

  /** Checks the options, for a job of so many ranks. */
  Sweep sweep(int ranks) {
    require(calls == null || calls >= 1, "-n must be at least 1, not %s.".formatted(calls));
    require(
        gpus == 1 && threads == 1,
        "-g and -t must be 1. Start a rank for each GPU, with --np and --buffers device.");
    require(blocking == 0, "-z must be 0: calls are timed back to back.");
    require(warmUpCalls >= 0, "-w must be at least 0, not %s.".formatted(warmUpCalls));
    require(checks >= 0, "-c must be at least 0, not %s.".formatted(checks));
    require(
        warmUpSeconds >= 0 && Double.isFinite(warmUpSeconds),
        "--jit-warmup must be at least 0 seconds, not %s.".formatted(warmUpSeconds));
    MeasuredCollective chosen = Names.operation(operation);
    List<BuiltInType> types = Names.types(type);
    List<BuiltInOp> operators = Names.operators(operator);
    require(
        types.stream().anyMatch(t -> operators.stream().anyMatch(op -> chosen.accepts(t, op))),
        "%s is not defined for -d %s with -o %s.".formatted(operation, type, operator));
    require(graphLaunches >= 0, "-G must be at least 0, not %s.".formatted(graphLaunches));
    Place buffers =
        place != null ? Names.place(place) : graphLaunches > 0 ? Place.DEVICE : Place.NATIVE;
    require(
        graphLaunches == 0 || buffers == Place.DEVICE,
        "-G is for --buffers device, not %s.".formatted(buffers));
    var effort =
        new Sweep.Effort(
            calls == null ? OptionalInt.empty() : OptionalInt.of(calls),
            warmUpCalls,
            warmUpSeconds,
            checks,
            graphLaunches);
    return new Sweep(chosen, sizes(), types, operators, root(ranks), buffers, effort);
  }

  private OptionalInt root(int ranks) {
    if (root.equals("all")) {
      return OptionalInt.empty();
    }
    require(root.matches("\\d{1,9}"), "-r takes a rank or all, not '%s'.".formatted(root));
    int rank = Integer.parseInt(root);
    require(rank < ranks, "-r %s is not a rank of a job of %s.".formatted(rank, ranks));
    return OptionalInt.of(rank);
  }

  private List<Long> sizes() {
    long last = maxBytes != null ? maxBytes : Math.max(32 << 20, minBytes != null ? minBytes : 0);
    long first = minBytes != null ? minBytes : Math.min(8, last);
    require(first <= last, "-b %s is more than -e %s.".formatted(first, last));
    require(factor == null || factor == 1 || step == null, "Give -f or -i, not both.");
    require(factor == null || factor >= 1, "-f must be at least 1, not %s.".formatted(factor));
    require(step == null || step >= 1, "-i must be at least 1, not %s.".formatted(step));
    List<Long> sizes = new ArrayList<>(List.of(first));
    try {
      for (long size = after(first); size <= last; size = after(size)) {
        sizes.add(size);
        require(sizes.size() <= MOST_SIZES, "-i gives more than " + MOST_SIZES + " sizes.");
      }
    } catch (ArithmeticException _) {
      // A size that overflows is beyond the last.
    }
    return sizes;
  }

  private long after(long size) {
    return step != null || Objects.equals(factor, 1)
        ? Math.addExact(size, Objects.requireNonNullElse(step, 1L << 20))
        : Math.max(1, Math.multiplyExact(size, factor == null ? 2 : factor.intValue()));
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalArgumentException(complaint);
    }
  }
}
