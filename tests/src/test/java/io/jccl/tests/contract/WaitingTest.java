package io.jccl.tests.contract;

import static io.jccl.ReduceOp.SUM;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclTimeoutException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.Request;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.Warnings;
import io.jccl.tests.transport.Waiting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that are late, early, interrupted or gone, and calls that do not wait. */
class WaitingTest {
  @AutoClose final Warnings warnings = new Warnings();

  @Test
  void aLateRankIsNamedInAWarningAndThenAllIsWell() {
    try (ThreadJob job = ThreadJob.of("aab", config -> config.callTimeout(Duration.ofSeconds(6)))) {
      job.run(
          comm -> {
            if (comm.rank() == 1) {
              Waiting.until("there is a warning", () -> !warnings.messages().isEmpty());
            }
            comm.barrier();
          });
      assertThat(warnings.messages().getFirst()).contains("rank 1 (", "alive", "no call yet");
    }
  }

  @Test
  void pastTheDeadlineAllRanksLearnWhoNeverCame() {
    Options brief = Options.builder().timeout(Duration.ofMillis(300)).build();
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(Communicator::barrier);
      List<Throwable> failures =
          ThreadJob.inParallel(2, rank -> job.rank(rank).with(brief).barrier());
      assertThat(failures)
          .allSatisfy(
              failure ->
                  assertThat(failure)
                      .isInstanceOf(JcclTimeoutException.class)
                      .hasMessageContainingAll(
                          "0.3 s", "rank 2 (", "alive, and last entered call 1"));
      assertThatThrownBy(job.rank(2)::close).isInstanceOf(JcclTimeoutException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void aRankThatClosesIsNamedAndWhatItSentStillArrives(int leaver) {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            int[] data = {comm.rank()};
            if (comm.rank() == 1) {
              Thread.sleep(300);
            }
            comm.broadcast(Buffer.of(data), leaver);
            assertThat(data).containsExactly(leaver);
            if (comm.rank() == leaver) {
              comm.close();
              assertThatIllegalStateException()
                  .isThrownBy(comm::barrier)
                  .withMessageContaining("closed");
            } else {
              assertThatThrownBy(comm::barrier)
                  .hasMessageContaining("rank " + leaver + " closed after call 1")
                  .isInstanceOfSatisfying(
                      RankFailedException.class,
                      e -> assertThat(e.failedRanks()).containsExactly(leaver));
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptFailsTheCommunicatorAndStaysSet(boolean asynchronous) {
    try (ThreadJob job = ThreadJob.of("aa")) {
      Communicator comm = job.rank(0);
      Runnable wait = asynchronous ? comm.async().barrier()::await : comm::barrier;
      Thread.currentThread().interrupt();
      assertThatThrownBy(wait::run).hasMessageContaining("interrupted in call #1");
      assertThat(Thread.interrupted()).isTrue();
      assertThatThrownBy(job.rank(1)::close).isInstanceOf(RankFailedException.class);
    }
  }

  @Test
  void aSecondThreadIsRefusedAndDisturbsNothing() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      var refused = new CountDownLatch(1);
      List<Throwable> failures =
          ThreadJob.inParallel(
              3,
              thread -> {
                if (thread == 2) {
                  assertThat(refused.await(60, SECONDS)).isTrue();
                }
                try {
                  job.rank(thread / 2).barrier();
                } finally {
                  refused.countDown();
                }
              });
      assertThat(failures)
          .filteredOn(failure -> failure != null)
          .singleElement()
          .isInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void asynchronousCallsAdvanceByThemselvesAndKeepTheirTurns() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            long[] data = {1};
            List<Request> requests = new ArrayList<>();
            for (int i = 1; i <= 20; i++) {
              if (i == 10) {
                comm.allReduce(Buffer.of(data), SUM);
                assertThat(requests).allMatch(Request::isDone);
              } else {
                requests.add(comm.async().allReduce(Buffer.of(data), SUM));
              }
            }
            Waiting.until("the last call is done", requests.getLast()::isDone);
            assertThat(data).containsExactly((long) Math.pow(3, 20));
          });
    }
  }

  @Test
  void countsAreCopiedAtTheCallAndCloseFinishesWhatIsPending() {
    ThreadJob job = ThreadJob.of("aa");
    int[][] gathered = new int[2][2];
    for (int rank = 0; rank < 2; rank++) {
      long[] counts = {1, 1};
      job.rank(rank)
          .async()
          .allGatherV(Buffer.of(new int[] {rank + 5}), Buffer.of(gathered[rank]), counts);
      counts[1] = 0;
    }
    job.close();
    assertThat(gathered).isDeepEqualTo(new int[][] {{5, 6}, {5, 6}});
  }

  @Test
  void aSharedBufferOfAFailedCallIsNeverReadAsIfItWereValid() {
    Options brief = Options.builder().timeout(Duration.ofMillis(100)).build();
    try (ThreadJob job = ThreadJob.of("aa")) {
      Buffer shared = job.rank(0).allocate(DataType.INT32, 10_000);
      // A copy would return at once; a zero-copy send waits for its reader.
      assertThatThrownBy(() -> job.rank(0).with(brief).broadcast(shared, 0))
          .isInstanceOf(JcclTimeoutException.class);
      assertThatThrownBy(() -> job.rank(1).broadcast(Buffer.of(new int[10_000]), 0))
          .isInstanceOf(JcclTimeoutException.class);
    }
  }

  @Test
  void oneJobsFailureLeavesAnotherInTheSameJvmAlone() {
    try (ThreadJob healthy = ThreadJob.of("aabb");
        ThreadJob failing = ThreadJob.of("aabb")) {
      assertThat(failing.attempt(comm -> comm.allReduce(Buffer.of(new int[comm.rank()]), SUM)))
          .doesNotContainNull();
      healthy.run(Communicator::barrier);
    }
  }
}
