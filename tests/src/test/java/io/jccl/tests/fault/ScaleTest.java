package io.jccl.tests.fault;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.Footprint;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many ranks, many elements, many rounds and long waits. */
class ScaleTest {
  @Test
  void sixtyFourRanksOnEightNodesNeedLittleSharedMemory() throws Exception {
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
      assertThat((sharedBytes() - before) / 64).isBetween(1L << 16, 6L << 20);
    }
  }

  /** The three survivors are no neighbours, and no rank between them stays to pass news on. */
  @Test
  void survivorsFarApartShrinkAfterAllOthersHaveClosed() {
    List<Integer> survivors = List.of(3, 14, 25);
    try (ThreadJob job = ThreadJob.of("abcd".replaceAll(".", "$0".repeat(8)))) {
      Communicator[] twins = new Communicator[32];
      job.run(comm -> twins[comm.rank()] = comm.duplicate());
      job.run(
          comm -> {
            twins[comm.rank()].abort("most ranks leave");
            if (!survivors.contains(comm.rank())) {
              twins[comm.rank()].close();
            }
          });
      job.run(
          comm -> {
            if (survivors.contains(comm.rank())) {
              try (Communicator twin = twins[comm.rank()];
                  Communicator rest = twin.shrink()) {
                assertThat(sumOfOnes(rest)).isEqualTo(3);
              }
            }
          });
    }
  }

  /** It prints the figures of docs/performance.md. */
  @Test
  @Tag("full")
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void fiveHundredAndTwelveRanksConnectSplitReduceAndShrink() throws Exception {
    int victim = 200;
    String layout =
        IntStream.range(0, 512).mapToObj(rank -> "" + (char) ('0' + rank / 8)).collect(joining());
    var phases = new Phases();
    try (ThreadJob job = ThreadJob.of(layout, config -> config.bufferMegabytes(1))) {
      phases.end("connect");
      Communicator[] columns = new Communicator[512];
      job.run(comm -> columns[comm.rank()] = comm.split(comm.rank() % 8, 0).orElseThrow());
      phases.end("split");
      for (String phase : List.of("first allreduces", "next allreduces")) {
        job.run(
            comm -> {
              assertThat(sumOfOnes(comm)).isEqualTo(512);
              assertThat(sumOfOnes(columns[comm.rank()])).isEqualTo(64);
            });
        phases.end(phase);
      }
      job.run(
          comm -> {
            if (comm.rank() == victim) {
              comm.abortAll("it leaves");
              columns[victim].close();
              comm.close();
            } else {
              assertThatThrownBy(comm::barrier).isInstanceOf(RankFailedException.class);
              columns[comm.rank()].abort("a rank has left");
              columns[comm.rank()].close();
            }
          });
      phases.end("lose a rank");
      job.run(comm -> columns[comm.rank()] = comm.rank() == victim ? comm : comm.shrink());
      phases.end("shrink");
      job.run(
          comm -> {
            try (Communicator rest = columns[comm.rank()]) {
              assertThat(comm.rank() == victim || sumOfOnes(rest) == 511).isTrue();
            }
          });
      phases.end("allreduce and close");
    }
  }

  private static int sumOfOnes(Communicator comm) {
    int[] ones = new int[256];
    Arrays.fill(ones, 1);
    comm.allReduce(Buffer.of(ones), ReduceOp.SUM);
    return ones[255];
  }

  private static final class Phases {
    private long start = System.nanoTime();

    void end(String name) throws Exception {
      double seconds = (System.nanoTime() - start) / 1e9;
      System.gc();
      IO.println(
          "%s: %.1f s, %d MiB of heap, %d MiB shared, %s"
              .formatted(
                  name,
                  seconds,
                  ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20,
                  sharedBytes() >> 20,
                  Footprint.now()));
      start = System.nanoTime();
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

  /** Adds up the pages of the files in /dev/shm that this process has open. They are sparse. */
  private static long sharedBytes() throws Exception {
    String script =
        "find /proc/%d/fd -lname '/dev/shm/jccl-*' -exec stat -Lc '%%i %%b' {} + | sort -u"
            .formatted(ProcessHandle.current().pid());
    return Command.of("sh", "-c", script).run().lines().stream()
        .mapToLong(line -> 512 * Long.parseLong(line.split(" ")[1]))
        .sum();
  }
}
