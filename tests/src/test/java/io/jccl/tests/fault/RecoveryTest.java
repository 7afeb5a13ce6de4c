package io.jccl.tests.fault;

import static io.jccl.tests.cli.Command.quickRun;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclTimeoutException;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Abort, agree and shrink. */
class RecoveryTest {
  @Test
  void anAbortFromAnotherThreadNeedsNoPeerAndWakesEveryWaiter() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      var waiting = new CountDownLatch(2);
      CompletableFuture<List<Throwable>> failures =
          CompletableFuture.supplyAsync(
              () ->
                  job.attempt(
                      comm -> {
                        if (comm.rank() < 2) {
                          Request receive = comm.async().receive(Buffer.of(new int[1]), 2, 0);
                          Request barrier = comm.async().barrier();
                          waiting.countDown();
                          Request.awaitAll(List.of(receive, barrier));
                        }
                      }));
      ThreadJob.rethrow(ThreadJob.inParallel(1, _ -> waiting.await()));
      job.rank(1).abort("the loss is NaN");
      job.rank(1).abort("again");

      assertThat(failures.join().subList(0, 2))
          .hasOnlyElementsOfType(RankFailedException.class)
          .allMatch(e -> e.getMessage().matches(".*rank 1 .* aborted: the loss is NaN"));
      assertThatThrownBy(job.rank(2)::barrier).hasMessageContaining("the loss is NaN");
    }
  }

  @Test
  void ranksAgreeBeforeAndAfterAFailureAndShrinkToThoseThatRemain() {
    try (ThreadJob job = ThreadJob.of("aabb")) {
      job.run(
          comm -> {
            assertThat(comm.agree(true)).isTrue();
            comm.barrier();
            assertThat(comm.agree(comm.rank() != 3)).isFalse();
            if (comm.rank() == 0) {
              comm.abort("it leaves");
              comm.close();
              return;
            }
            assertThatThrownBy(comm::barrier).isInstanceOf(RankFailedException.class);
            assertThat(comm.agree(true)).isTrue();
            try (Communicator rest = comm.shrink()) {
              assertThat(sumOfOldRanks(comm, rest)).isEqualTo(1 + 2 + 3);
              assertThat(comm.translate(0, rest)).isEmpty();
              assertThat(comm.translate(3, rest)).hasValue(2);
            }
          });
    }
  }

  @Test
  void aSurvivorThatNeverComesIsNamed() {
    var timedOut = new CountDownLatch(1);
    try (ThreadJob job = ThreadJob.of("aa", config -> config.callTimeout(Duration.ofSeconds(1)))) {
      job.run(
          comm -> {
            if (comm.rank() == 0) {
              assertThatThrownBy(comm::shrink)
                  .isInstanceOf(JcclTimeoutException.class)
                  .hasMessageMatching(".*rank 1 .* is alive, but has not made that call.");
              timedOut.countDown();
            }
            assertThat(timedOut.await(30, SECONDS)).isTrue();
          });
    }
  }

  @ParameterizedTest
  @Tag("full")
  @ValueSource(ints = {0, 120})
  void wheneverTheSecondRankDies(int delayMillis) throws IOException {
    survivorsShrinkAlthoughAnotherRankDiesMeanwhile(delayMillis);
  }

  /** Rank 2 is killed in a collective call, and rank 0 while the others shrink. */
  @ParameterizedTest
  @ValueSource(ints = 30)
  void survivorsShrinkAlthoughAnotherRankDiesMeanwhile(int delayMillis) throws IOException {
    ProcessJob job = new ProcessJob("2+3").environment("JCCL_NET", "tcp");
    assertThat(job.run(137, Rank.class, Integer.toString(delayMillis)))
        .containsExactly("sum 8", "sum 8", "sum 8");
  }

  @Test
  void theExampleGoesOnTraining() throws Exception {
    var outcome = quickRun("-n", 3, "--keep-going", "examples/SurviveAFailure.java").run();
    assertThat(outcome.out().lines())
        .contains(
            "rank 2 goes on as rank 1",
            "rank 1 has the right weights after 300 steps",
            "rank 2 has the right weights after 300 steps");
  }

  private static int sumOfOldRanks(Communicator old, Communicator comm) {
    int[] sum = {old.rank()};
    comm.allReduce(Buffer.of(sum), ReduceOp.SUM);
    return sum[0];
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) {
      try (Communicator world = Communicator.connect()) {
        try {
          IntStream.iterate(0, call -> call + 1).forEach(call -> reduceOrDie(world, call));
        } catch (RankFailedException _) {
          if (world.rank() == 0) {
            Thread.ofPlatform().start(() -> dieAfter(Integer.parseInt(args[0])));
          }
        }
        shrinkToThree(world, world);
      }
    }

    private static void reduceOrDie(Communicator world, int call) {
      if (call == 10 && world.rank() == 2) {
        Thread.ofPlatform().start(() -> dieAfter(0));
      }
      world.allReduce(Buffer.of(new int[10_000]), ReduceOp.SUM);
    }

    private static void shrinkToThree(Communicator world, Communicator comm) {
      try (Communicator rest = comm.shrink()) {
        if (rest.size() == 3) {
          IO.println("sum " + sumOfOldRanks(world, rest));
          return;
        }
        try {
          rest.receive(Buffer.of(new int[1]), 0, 0);
        } catch (RankFailedException _) {
          shrinkToThree(world, rest);
        }
      }
    }

    private static void dieAfter(int millis) {
      Signals.after(Duration.ofMillis(millis), "KILL");
    }
  }
}
