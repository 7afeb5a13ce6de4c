package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Messages;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What calls cost in calls of the driver, as the difference between two jobs' counts. */
@Tag("gpu")
@Tag("emulator")
class DriverCallsTest {
  private static final int[] COUNTS = {0, 1, 2048, 70_000, 1_000_000};

  @ParameterizedTest
  @ValueSource(strings = {"2", "1+1"})
  void aCallOfAnySizeIsOneLaunchAndFourOtherCalls(String nodes) throws IOException {
    Map<String, Long> extra = counts(nodes, 3);
    counts(nodes, 1).forEach((name, calls) -> extra.merge(name, -calls, Long::sum));
    extra.values().removeIf(calls -> calls == 0);
    // The watchdog asks once if a loaded machine leaves a kernel silent for half a second.
    long asked = extra.getOrDefault("cuEventQuery", 0L);
    extra.remove("cuEventQuery");

    long calls = 2 * 2 * COUNTS.length;
    assertThat(extra)
        .containsOnly(
            entry("cuLaunchKernel", calls),
            entry("cuStreamIsCapturing", calls),
            entry("cuEventRecord", calls),
            entry("cuCtxPushCurrent", calls + asked),
            entry("cuCtxPopCurrent", calls + asked));
    assertThat(3 * asked).isLessThanOrEqualTo(calls);
  }

  /** Returns the sums over both ranks. */
  private static Map<String, Long> counts(String nodes, int turns) throws IOException {
    ProcessJob job =
        new ProcessJob(nodes).settings("JCCL_CUDA_MODE=kernel CUEMU_COUNTS=1 JCCL_NET=tcp");
    job.run(0, Rank.class, Integer.toString(turns));
    Map<String, Long> counts = new TreeMap<>();
    job.errors()
        .lines()
        .filter(line -> line.startsWith("cuemu-count "))
        .map(line -> line.split(" "))
        .forEach(words -> counts.merge(words[1], Long.parseLong(words[2]), Long::sum));
    assertThat(counts.get("cuEventDestroy"))
        .as("events destroyed")
        .isEqualTo(counts.get("cuEventCreate"));
    assertThat(counts.get("cuEventCreate")).as("events made").isLessThan(50);
    return counts;
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        var gpu = OnGpu.of(comm, COUNTS[COUNTS.length - 1]);
        for (int turn = 0; turn < Integer.parseInt(args[0]); turn++) {
          for (int count : COUNTS) {
            gpu.calls().allReduce(gpu.data().slice(0, count), ReduceOp.SUM);
          }
        }
        gpu.stream().synchronize();
        // These need no event, and would keep theirs until the close.
        Buffer one = gpu.data().slice(0, 1);
        for (int i = 0; i < 100; i++) {
          gpu.calls().send(one, Messages.NOBODY, 0);
          gpu.calls().receive(one, Messages.NOBODY, 0);
        }
      }
    }
  }
}
