package io.jccl.tests.parallel;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Communicator;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.parallel.Codec;
import io.jccl.parallel.RemoteCallException;
import io.jccl.parallel.RemoteCalls;
import io.jccl.parallel.RemoteFunction;
import io.jccl.tests.job.ThreadJob;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Remote calls, the parallel map and the parallel loop. */
class RemoteCallsTest {
  @ParameterizedTest
  @ValueSource(strings = {"a", "aab"})
  void allRanksCallEachOtherAndGetResultsOrExceptions(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            var mark =
                RemoteFunction.of(
                    "mark",
                    Codec.DOUBLES,
                    Codec.STRING.list(),
                    values -> List.of("rank " + comm.rank(), "é" + values[values.length - 1]));
            try (RemoteCalls calls = RemoteCalls.open(comm, List.of(mark))) {
              int peer = (comm.rank() + 1) % comm.size();
              assertThatThrownBy(() -> calls.call(peer, mark, new double[0]).get(30, SECONDS))
                  .cause()
                  .isInstanceOfSatisfying(
                      RemoteCallException.class, e -> assertThat(e.rank()).isEqualTo(peer))
                  .hasMessageContainingAll("mark threw on rank " + peer, "Index -1 out of bounds");
              assertThat(calls.call(peer, mark, new double[100_000]).get(30, SECONDS))
                  .containsExactly("rank " + peer, "é0.0");
            }
          });
    }
  }

  @Test
  void slowCallsShareAFewThreadsAndNestedOnesNeverRunOut() {
    Codec<Long> number = Codec.of((n, out) -> out.writeLong(n), in -> in.readLong());
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            Set<Thread> threads = ConcurrentHashMap.newKeySet();
            var opened = new CompletableFuture<RemoteCalls>();
            var self = new CompletableFuture<RemoteFunction<Long, Long>>();
            RemoteFunction<Long, Long> depth =
                RemoteFunction.of(
                    "depth",
                    number,
                    number,
                    n -> {
                      if (n > 0) {
                        return 1 + opened.join().call(1 - comm.rank(), self.join(), n - 1).join();
                      }
                      threads.add(Thread.currentThread());
                      LockSupport.parkNanos(20_000_000);
                      return 0L;
                    });
            self.complete(depth);
            try (RemoteCalls calls = RemoteCalls.open(comm, List.of(depth))) {
              opened.complete(calls);
              var slow =
                  IntStream.range(0, 3000).mapToObj(_ -> calls.call(1 - comm.rank(), depth, 0L));
              CompletableFuture.allOf(slow.toArray(CompletableFuture[]::new)).get(60, SECONDS);
              comm.barrier();
              assertThat(threads)
                  .hasSizeBetween(2, Math.max(64, Runtime.getRuntime().availableProcessors()));
              comm.barrier();
              assertThat(calls.call(0, depth, 200L).get(60, SECONDS)).isEqualTo(200);
            }
          });
    }
  }

  @Test
  void aCodecThatThrowsFailsOnlyItsCall() {
    Codec<Long> fussy =
        Codec.of((n, out) -> out.writeLong(Math.toIntExact(n)), in -> 12 / in.readLong());
    var same = RemoteFunction.of("same", fussy, fussy, n -> n);
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            try (RemoteCalls calls = RemoteCalls.open(comm, List.of(same))) {
              int peer = 1 - comm.rank();
              assertThatThrownBy(() -> calls.call(peer, same, 1L << 40))
                  .hasMessageContaining("overflow");
              assertThatThrownBy(() -> calls.call(peer, same, 0L).get(30, SECONDS))
                  .hasCauseInstanceOf(RemoteCallException.class);
              assertThatThrownBy(() -> calls.call(peer, same, 13L).get(30, SECONDS))
                  .hasCauseInstanceOf(ArithmeticException.class);
              assertThat(calls.call(peer, same, 3L).get(30, SECONDS)).isEqualTo(3);
            }
          });
    }
  }

  @Test
  void aFunctionMayCallBackAndRanksServeWhileTheyClose() {
    try (ThreadJob job = ThreadJob.of("ab")) {
      job.run(
          comm -> {
            var calls = new CompletableFuture<RemoteCalls>();
            var self = new AtomicReference<RemoteFunction<Long, Long>>();
            self.set(
                RemoteFunction.of(
                    "factorial",
                    Codec.LONG,
                    Codec.LONG,
                    n ->
                        n == 0
                            ? 1
                            : n * calls.join().call(1 - comm.rank(), self.get(), n - 1).join()));
            try (RemoteCalls opened = RemoteCalls.open(comm, List.of(self.get()))) {
              calls.complete(opened);
              if (comm.rank() == 1) {
                assertThat(opened.call(0, self.get(), 6L).get(30, SECONDS)).isEqualTo(720);
              }
            }
          });
    }
  }

  /** The first item ends only once all others have, so those must go to the ranks that are free. */
  @Test
  void aMapKeepsTheOrderAndGoesRoundABusyRank() {
    var others = new AtomicInteger();
    var othersDone = new CompletableFuture<Long>().orTimeout(30, SECONDS);
    var square =
        RemoteFunction.of(
            "square",
            Codec.LONG,
            Codec.LONG,
            n -> {
              if (n > 0 && others.incrementAndGet() == 49) {
                othersDone.complete(0L);
              }
              return n == 0 ? othersDone.join() : n * n;
            });
    var digits =
        RemoteFunction.of(
            "digits",
            Codec.REGION,
            Codec.STRING,
            range ->
                LongStream.range(range.start(0), range.end(0))
                    .mapToObj(i -> i + " ")
                    .reduce("", String::concat));
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            try (RemoteCalls calls = RemoteCalls.open(comm, List.of(square, digits))) {
              if (comm.rank() == 2) {
                assertThat(calls.map(square, LongStream.range(0, 50).boxed().toList()))
                    .isEqualTo(LongStream.range(0, 50).map(n -> n * n).boxed().toList());
                assertThat(calls.reduce(digits, -3, 200, "", String::concat).split(" "))
                    .isEqualTo(LongStream.range(-3, 200).mapToObj(Long::toString).toArray());
              }
            }
          });
    }
  }

  @Test
  void aMapStopsAtAnExceptionAndDifferentFunctionsAreAMismatch() {
    var started = new AtomicInteger();
    var invert =
        RemoteFunction.of("invert", Codec.LONG, Codec.LONG, n -> started.incrementAndGet() / n);
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            assertThatThrownBy(
                    () -> RemoteCalls.open(comm, comm.rank() == 0 ? List.of(invert) : List.of()))
                .isInstanceOf(MismatchException.class);
            try (RemoteCalls calls = RemoteCalls.open(comm, List.of(invert))) {
              if (comm.rank() == 0) {
                assertThatThrownBy(
                        () -> calls.map(invert, LongStream.range(0, 1_000_000).boxed().toList()))
                    .isInstanceOf(RemoteCallException.class)
                    .hasMessageContaining("by zero");
              }
            }
          });
    }
    assertThat(started).hasValueLessThan(1_000_000);
  }

  @Test
  void aRankThatFailsEndsTheCallsThatWaitForIt() {
    var entered = new CompletableFuture<Long>();
    var hang =
        RemoteFunction.of(
            "hang",
            Codec.LONG,
            Codec.LONG,
            n -> {
              entered.complete(n);
              return new CompletableFuture<Long>().completeOnTimeout(n, 60, SECONDS).join();
            });
    try (ThreadJob job = ThreadJob.of("ab")) {
      assertThat(job.attempt(comm -> callOrGiveUp(comm, hang, entered)))
          .hasOnlyElementsOfType(RankFailedException.class);
    }
  }

  private static void callOrGiveUp(
      Communicator comm, RemoteFunction<Long, Long> hang, CompletableFuture<Long> entered)
      throws Exception {
    try (RemoteCalls calls = RemoteCalls.open(comm, List.of(hang))) {
      if (comm.rank() == 0) {
        calls.map(hang, List.of(1L, 2L));
      } else {
        entered.get(30, SECONDS);
        Thread.currentThread().interrupt();
      }
    }
  }
}
