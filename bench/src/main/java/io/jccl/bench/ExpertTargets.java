package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Device;
import io.jccl.DeviceStream;
import io.jccl.train.DeviceRouting;
import io.jccl.train.Experts;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Times a mixture-of-experts exchange on GPUs, beside a plain copy of the rows that it delivers.
 */
final class ExpertTargets {
  private static final int TOKENS = 4096;
  private static final int WIDTH = 7168;
  private static final int EXPERTS = 64;
  private static final int TOP_K = 8;
  private static final double TARGET = 1.3;

  /** A smaller run of the other targets has fewer tokens too. */
  private static final long BYTES_FOR_ALL_TOKENS = 256 << 20;

  private ExpertTargets() {}

  static void report(GpuTimer timer, long largestBytes) {
    Communicator comm = timer.comm();
    DeviceStream stream = timer.stream();
    Device gpu = comm.device();
    int count = Math.clamp(TOKENS * largestBytes / BYTES_FOR_ALL_TOKENS, 1, TOKENS);
    var random = new Random(comm.rank());
    int[] choices =
        IntStream.range(0, count)
            .flatMap(_ -> random.ints(0, EXPERTS).distinct().limit(TOP_K))
            .toArray();
    int maxRows = 2 * choices.length + TOP_K * comm.size();
    try (Experts experts = Experts.builder(comm, EXPERTS).topK(TOP_K).on(stream).build()) {
      DeviceRouting routing = experts.newDeviceRouting(count, maxRows);
      Buffer chosen = gpu.allocate(DataType.INT32, choices.length);
      Buffer weights = gpu.allocate(DataType.FLOAT32, choices.length);
      Buffer tokens = gpu.allocate(DataType.BFLOAT16, (long) count * WIDTH);
      Buffer rows = gpu.allocate(DataType.BFLOAT16, (long) maxRows * WIDTH);
      Buffer copies = gpu.allocate(DataType.BFLOAT16, rows.count());
      stream.copy(Buffer.of(choices), chosen);
      comm.barrier();
      experts.route(chosen, routing);
      int[] firstRows = new int[(int) routing.firstRows().count()];
      stream.copy(routing.firstRows(), Buffer.of(firstRows));
      long used = (long) firstRows[firstRows.length - 1] * WIDTH;

      double copy = time(timer, () -> stream.copy(rows.slice(0, used), copies.slice(0, used)));
      double route = time(timer, () -> experts.route(chosen, routing));
      double dispatch = time(timer, () -> routing.dispatch(WIDTH, tokens, rows));
      double combine = time(timer, () -> routing.combine(WIDTH, rows, weights, tokens));
      timer.print(
          "%d tokens, top-%d of %d: route takes %.1f us, and a copy of the rows %.1f us",
          count, TOP_K, EXPERTS, 1e6 * route, 1e6 * copy);
      timer.atMost("dispatch", dispatch / copy, TARGET, "times the copy");
      timer.atMost("combine", combine / copy, TARGET, "times the copy");
    }
  }

  private static double time(GpuTimer timer, Runnable work) {
    return timer.median(() -> timer.seconds(work));
  }
}
