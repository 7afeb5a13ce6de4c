package io.jccl.tests.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclTimeoutException;
import io.jccl.MatchedMessage;
import io.jccl.Messages;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.ReceiveRequest;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.tests.job.ThreadJob;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Timed waits, futures, cancelled receives and matched probes. */
class RequestsTest {
  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void aTimedWaitFailsNothing(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      int[] sum = {1};
      int[] message = {0};
      Communicator zero = job.rank(0);
      List<Request> requests =
          List.of(
              zero.async().allReduce(Buffer.of(sum), ReduceOp.SUM),
              zero.async().receive(Buffer.of(message), 1, 0));

      for (Duration limit : List.of(Duration.ofMillis(30), Duration.ZERO, Duration.ofDays(-1))) {
        assertThat(requests).noneMatch(request -> request.await(limit));
      }
      job.rank(1).allReduce(Buffer.of(new int[] {2}), ReduceOp.SUM);
      job.rank(1).send(Buffer.of(new int[] {7}), 0, 0);

      assertThat(requests).allMatch(request -> request.await(ChronoUnit.FOREVER.getDuration()));
      assertThat(List.of(sum[0], message[0])).containsExactly(3, 7);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void futuresEndThoughNobodyWaitsAndMayLeadToMoreCalls(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            int peer = 1 - comm.rank();
            int[] own = new int[100_000];
            int[] theirs = new int[own.length];
            Arrays.fill(own, comm.rank() + 1);
            CompletableFuture.allOf(
                    comm.async().send(Buffer.of(own), peer, 0).toCompletableFuture(),
                    comm.async().receive(Buffer.of(theirs), peer, 0).toCompletableFuture())
                .thenCompose(
                    _ ->
                        comm.async()
                            .allReduce(Buffer.of(theirs), ReduceOp.SUM)
                            .toCompletableFuture())
                .thenRun(comm::barrier)
                .get(60, TimeUnit.SECONDS);
            assertThat(theirs).containsOnly(3);
          });
    }
  }

  @Test
  void futuresAndTimedWaitsEndWithAFailure() {
    try (ThreadJob job = ThreadJob.of("ab")) {
      List<Request> requests =
          List.of(
              job.rank(0).async().barrier(),
              job.rank(0).async().receive(Buffer.of(new int[1]), 1, 0));
      var futures = requests.stream().map(Request::toCompletableFuture).toList();

      job.rank(1).abort("no");

      for (int i = 0; i < requests.size(); i++) {
        Request request = requests.get(i);
        assertThat(futures.get(i))
            .failsWithin(Duration.ofSeconds(30))
            .withThrowableThat()
            .withCauseInstanceOf(RankFailedException.class);
        assertThatThrownBy(() -> request.await(Duration.ofSeconds(30))).hasMessageEndingWith("no");
      }
    }
  }

  @Test
  void aFutureEndsWithinTheCallsTimeout() {
    try (ThreadJob job = ThreadJob.of("aa", config -> config.callTimeout(Duration.ofSeconds(1)))) {
      assertThat(job.rank(0).async().receive(Buffer.of(new int[1]), 1, 0).toCompletableFuture())
          .failsWithin(Duration.ofSeconds(30))
          .withThrowableThat()
          .withCauseInstanceOf(JcclTimeoutException.class);
      job.rank(1).abort("the test is over");
    }
  }

  /** Whichever wins, the message goes to exactly one receive. */
  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void aCancelledReceiveTakesNoMessage(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      ReceiveRequest early = job.rank(1).async().receive(Buffer.of(new int[1]), 0, 0);
      assertThat(early.cancel()).isTrue();
      assertThatThrownBy(early::await).isInstanceOf(CancellationException.class);

      job.run(
          comm -> {
            for (int round = 1; round <= 300; round++) {
              int[] message = new int[round % 3 == 0 ? 20_000 : 1];
              comm.barrier();
              if (comm.rank() == 0) {
                message[0] = round;
                comm.send(Buffer.of(message), 1, 0);
                continue;
              }
              int source = round % 2 == 0 ? 0 : Messages.ANY_SOURCE;
              ReceiveRequest request = comm.async().receive(Buffer.of(message), source, 0);
              request.await(Duration.ofNanos(round * 200L));
              if (request.cancel()) {
                assertThat(message[0]).isZero();
                request = comm.async().receive(Buffer.of(message), 0, 0);
              }
              request.await();
              assertThat(message[0]).isEqualTo(round);
              assertThat(request.cancel()).isFalse();
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void threadsThatProbeEachGetAMessageOfTheirOwn(String layout) {
    Set<Long> counts = ConcurrentHashMap.newKeySet();
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            for (int i = 1; comm.rank() == 0 && i <= 200; i++) {
              comm.send(Buffer.of(IntStream.range(0, 37 * i).toArray()), 1, i);
            }
            ThreadJob.rethrow(
                ThreadJob.inParallel(
                    4 * comm.rank(),
                    _ -> {
                      for (int i = 0; i < 50; i++) {
                        MatchedMessage message =
                            comm.matchedProbe(Messages.ANY_SOURCE, Messages.ANY_TAG);
                        int[] values = new int[(int) message.count()];
                        message.receive(Buffer.of(values));
                        assertThat(values).hasSize(37 * message.tag()).endsWith(values.length - 1);
                        counts.add(message.count());
                      }
                    }));
          });
    }
    assertThat(counts).hasSize(200);
  }

  @Test
  void aMatchedMessageIsHiddenFromOthersAndReceivedOnce() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      Communicator one = job.rank(1);
      assertThat(one.tryMatchedProbe(0, 0)).isEmpty();
      job.rank(0).send(Buffer.of(new int[] {5, 6}), 1, 0);
      one.probe(0, 0);
      MatchedMessage message = one.tryMatchedProbe(0, 0).orElseThrow();
      int[] values = new int[2];

      assertThat(one.tryProbe(0, 0)).isEmpty();
      assertThatThrownBy(() -> message.receive(Buffer.of(new int[1])))
          .isInstanceOf(MismatchException.class);
      assertThat(message.receive(Buffer.of(values)).count()).isEqualTo(2);
      assertThat(values).containsExactly(5, 6);
      assertThatIllegalStateException().isThrownBy(() -> message.receive(Buffer.of(values)));
    }
  }
}
