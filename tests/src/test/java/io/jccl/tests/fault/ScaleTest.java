package io.jccl.tests.fault;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.Footprint;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many ranks, many elements, many rounds and long waits. */
class ScaleTest {
  @Test
  void sixtyFourRanksOnEightNodesNeedLittleSharedMemory() throws IOException {
    long before = sharedBytes();
    String layout = "abcdefgh".replaceAll(".", "$0".repeat(8));
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            for (int count : new int[] {1, 100_003}) {
              int[] data = IntStream.range(0, count).map(i -> i + comm.rank()).toArray();
              comm.allReduce(Buffer.of(data), ReduceOp.SUM);
              assertThat(data)
                  .isEqualTo(IntStream.range(0, count).map(i -> 64 * i + 2016).toArray());
            }
          });
      assertThat((sharedBytes() - before) / 64).isBetween(1L << 20, 6L << 20);
    }
  }

  @Test
  @Tag("full")
  void thoseWhoWaitForALateRankLeaveTheCoresAlone() {
    var threads = ManagementFactory.getThreadMXBean();
    try (ThreadJob job = ThreadJob.of("aaaabbbb")) {
      job.run(
          comm -> {
            Buffer data = Buffer.of(new int[1]);
            comm.allReduce(data, ReduceOp.SUM);
            long before = threads.getCurrentThreadCpuTime();
            Thread.sleep(comm.rank() == 7 ? 5000 : 0);
            comm.allReduce(data, ReduceOp.SUM);
            assertThat((threads.getCurrentThreadCpuTime() - before) / 5e9).isLessThan(0.05);
          });
    }
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void moreElementsThanAnIntCounts(String layout) {
    long count = (1L << 31) + 5;
    try (ThreadJob job = ThreadJob.of(layout, config -> config.bufferMegabytes(4))) {
      job.run(
          comm -> {
            try (Arena arena = Arena.ofConfined()) {
              Buffer data = Buffer.of(arena.allocate(count).fill((byte) 1), DataType.INT8);
              data.segment().set(JAVA_BYTE, count - 1, (byte) (10 + comm.rank()));
              comm.allReduce(data, ReduceOp.SUM);
              if (comm.rank() == 0) {
                comm.send(data, 1, 0);
              } else {
                assertThat(comm.receive(data, 0, 0).count()).isEqualTo(count);
              }
              assertThat(data.segment().asSlice(1).mismatch(data.segment())).isEqualTo(count - 2);
              assertThat(data.segment().asSlice(count - 2).toArray(JAVA_BYTE))
                  .containsExactly(2, 21);
            }
          });
    }
  }

  @Tag("full")
  @Test
  void fiveHundredLivesAndAMillionCallsLeakNothing() throws IOException {
    live(50, 2000);
    Footprint before = Footprint.now();
    live(500, 2000);
    Footprint growth = Footprint.now().minus(before);
    assertThat(growth).matches(grown -> grown.isFlat(500) && grown.descriptors() <= 2);
    assertThat(growth.threads()).isLessThanOrEqualTo(4);
  }

  private static void live(int rounds, int calls) {
    for (int round = 0; round < rounds; round++) {
      try (ThreadJob job = ThreadJob.of("aab")) {
        job.run(comm -> useEverything(comm, calls));
      }
    }
  }

  private static void useEverything(Communicator comm, int calls) {
    Buffer data = Buffer.of(new long[1]);
    try (Communicator node = comm.splitByNode();
        Window window = comm.createWindow(DataType.INT64, 1)) {
      window.put(data, (comm.rank() + 1) % 3, 0);
      IntStream.range(0, calls).forEach(_ -> node.allReduce(data, ReduceOp.SUM));
    }
  }

  /** Adds up the files in /dev/shm that this process has mapped. */
  private static long sharedBytes() throws IOException {
    Map<String, Long> files = new HashMap<>();
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      String[] fields = line.split("[ -]+");
      if (line.contains("/dev/shm/jccl-")) {
        long bytes = Long.parseLong(fields[1], 16) - Long.parseLong(fields[0], 16);
        files.put(line.substring(line.indexOf('/')), bytes);
      }
    }
    return files.values().stream().mapToLong(Long::longValue).sum();
  }
}
