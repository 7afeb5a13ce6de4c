package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.jccl.Buffer;
import io.jccl.CallGroup;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Messages;
import io.jccl.ReduceOp;
import io.jccl.tests.job.DriverCounts;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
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

  @Test
  void aBatchAGroupAndAnAllToAllWithDeviceCountsAreOneLaunchEach() throws IOException {
    assertThat(DriverCounts.perTurn("2+1", Mixer.class, ""))
        .containsOnly(
            entry("cuLaunchKernel", 3L),
            entry("cuStreamIsCapturing", 3L),
            entry("cuEventRecord", 2L));
  }

  /** Returns the sums over both ranks. */
  private static Map<String, Long> counts(String nodes, int turns) throws IOException {
    Map<String, Long> counts = DriverCounts.of(nodes, Rank.class, Integer.toString(turns));
    assertThat(counts.get("cuEventDestroy"))
        .as("events destroyed")
        .isEqualTo(counts.get("cuEventCreate"));
    assertThat(counts.get("cuEventCreate")).as("events made").isLessThan(50);
    return counts;
  }

  /** One rank's program, with calls of other kinds. */
  static final class Mixer {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        var gpu = OnGpu.of(comm, 200_000);
        Buffer counts = comm.device().allocate(DataType.INT64, 3);
        gpu.stream().copy(Buffer.of(new long[] {9, 9, 9}), counts);
        Buffer from = gpu.data().slice(0, 100_000);
        Buffer into = gpu.data().slice(100_000, 100_000);
        CallGroup group = gpu.calls().callGroup();
        for (int i = 0; i < 30; i++) {
          group.allReduce(from.slice(100 * i, i), i % 2 == 0 ? ReduceOp.SUM : ReduceOp.MAX);
        }
        for (int turn = 0; turn < Integer.parseInt(args[0]); turn++) {
          gpu.calls().sendReceive(from, (comm.rank() + 1) % 3, into, (comm.rank() + 2) % 3, 0);
          group.run();
          gpu.calls().allToAllV(from, counts, into, counts);
        }
        gpu.stream().synchronize();
      }
    }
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
