package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that wait for each other in different communicators, and ranks that only seem to. */
class DeadlockTest {
  private static final String CYCLE = "wait for each other";

  @Test
  void aRankThatGoesToAgreeEndsTheCallOfItsPeers() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            if (comm.rank() != 1) {
              assertThatThrownBy(comm::barrier)
                  .hasMessageContainingAll(CYCLE, "rank 1 is in agree on \"world\"");
            }
            assertThat(comm.agree(comm.rank() != 1)).isFalse();
            assertThat(comm.failure()).isPresent();
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"collectives", "messages", "window"})
  void aCycleIsAnExceptionThatDescribesIt(String kind) throws IOException {
    assertThat(new ProcessJob("1+1").environment("JCCL_NET", "tcp").run(0, Cycle.class, kind))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(line)
                    .contains("JcclTimeoutException", CYCLE)
                    .containsPattern(
                        "rank 0 is in .* on \"first.*; rank 1 is in .* on \"second\""));
  }

  @Test
  void aThreadThatHasMadeNoCallYetMayStillEndACycle() throws IOException {
    assertThat(new ProcessJob("2").run(0, Cycle.class, "late thread"))
        .containsExactly("done", "done");
  }

  /** Ranks 6 and 7, 5 and 7, and 3 and 7 share a group. Every step uses all three groups. */
  @Test
  void afterOneDeathAmongTensorPipelineAndDataGroupsAllReachAgree() throws IOException {
    List<String> lines = new ProcessJob("4+4").environment("JCCL_NET", "tcp").run(9, Cube.class);

    assertThat(lines).hasSize(7).allMatch(line -> line.startsWith("false 7 ranks, "));
    assertThat(lines).noneMatch(line -> line.contains("timed out"));
    assertThat(lines)
        .anyMatch(line -> line.matches(".*\"tensor\": rank 1 \\(rank 7 of the job, .* died.*"));
  }

  static final class Cycle {
    static void main(String[] args) {
      try (Communicator first = Communicator.connect();
          Communicator second = first.duplicate()) {
        first.setName("first");
        second.setName("second");
        try {
          waitForEachOther(first, second, args[0]);
          IO.println("done");
        } catch (JcclException e) {
          IO.println(e);
          first.abortAll("it cannot go on");
        }
      }
    }

    private static void waitForEachOther(Communicator first, Communicator second, String kind) {
      Communicator own = first.rank() == 0 ? first : second;
      switch (kind) {
        case "messages" -> own.receive(Buffer.of(new int[1]), 1 - own.rank(), 0);
        case "window" -> {
          Window window = first.createWindow(DataType.INT32, 1);
          if (first.rank() == 0) {
            window.awaitSignal(1);
          }
          second.barrier();
        }
        case "late thread" -> {
          Communicator other = first.rank() == 0 ? second : first;
          CompletableFuture<Void> late =
              CompletableFuture.runAsync(
                  other::barrier, CompletableFuture.delayedExecutor(3, TimeUnit.SECONDS));
          own.barrier();
          late.join();
        }
        default -> own.barrier();
      }
    }
  }

  static final class Cube {
    static void main() {
      try (Communicator world = Communicator.connect();
          Communicator tensor = world.split(world.rank() & 6, 0).orElseThrow();
          Communicator pipeline = world.split(world.rank() & 5, 0).orElseThrow();
          Communicator data = world.split(world.rank() & 3, 0).orElseThrow();
          Communicator idle = world.split(world.rank() / 7, 0).orElseThrow()) {
        tensor.setName("tensor");
        try {
          for (int step = 0; ; step++) {
            if (step == 5 && world.rank() == 7) {
              Runtime.getRuntime().halt(9);
            }
            List.of(tensor, pipeline, data).forEach(Communicator::barrier);
          }
        } catch (JcclException e) {
          boolean agreed = world.agree(false);
          int[] sum = {1};
          idle.allReduce(Buffer.of(sum), ReduceOp.SUM);
          IO.println(agreed + " " + sum[0] + " ranks, " + e.getMessage());
          // The abort would end the allreduce of a rank that is behind.
          world.agree(true);
          world.abortAll("a rank has died");
        }
      }
    }
  }
}
