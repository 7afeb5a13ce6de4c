package io.jccl.tests.message;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclTimeoutException;
import io.jccl.Messages;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.Request;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.Warnings;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Messages that go wrong. */
class MessageFaultsTest {
  private static final Options BRIEF = Options.builder().timeout(Duration.ofMillis(1600)).build();

  @Test
  void theWarningAndThenTheTimeoutShowWhoWaitsForWhom() {
    String[] picture = {
      "rank 0 is in receive from rank 1 with tag 5",
      "rank 1 is in send to rank 2 with tag 6",
      "rank 2 is in receive from rank 0 with any tag",
      "rank 3 is in call #1, barrier"
    };
    try (var warnings = new Warnings();
        ThreadJob job = ThreadJob.of("aabb")) {
      Buffer data = Buffer.of(new int[0]);
      List<Throwable> failures =
          job.attempt(
              comm -> {
                switch (comm.rank()) {
                  case 0 -> comm.receive(data, 1, 5);
                  case 1 -> comm.sendSynchronously(data, 2, 6);
                  case 2 ->
                      Request.awaitAny(
                          List.of(comm.with(BRIEF).async().receive(data, 0, Messages.ANY_TAG)));
                  default -> comm.barrier();
                }
              });
      assertThat(warnings.messages()).anySatisfy(warning -> assertThat(warning).contains(picture));
      assertThat(failures)
          .allSatisfy(
              failure ->
                  assertThat(failure)
                      .isInstanceOf(JcclTimeoutException.class)
                      .hasMessageContainingAll(picture));
    }
  }

  @Test
  void anInterruptFailsAllRanks() {
    try (ThreadJob job = ThreadJob.of("ab")) {
      List<Throwable> failures =
          job.attempt(
              comm -> {
                if (comm.rank() == 1) {
                  Thread.currentThread().interrupt();
                }
                comm.receive(Buffer.of(new int[1]), 1 - comm.rank(), 0);
              });
      assertThat(failures)
          .hasOnlyElementsOfType(RankFailedException.class)
          .allMatch(e -> e.getMessage().contains("interrupted in receive from rank 0"));
    }
  }

  @Test
  void aBadArgumentIsNamedAndNothingIsSent() {
    try (ThreadJob job = ThreadJob.of("a");
        Arena arena = Arena.ofConfined()) {
      Communicator comm = job.rank(0);
      Buffer data = Buffer.of(new int[4]);
      Buffer confined = Buffer.of(arena.allocate(4), DataType.INT32);
      refuses("no rank 1", () -> comm.send(data, 1, 0));
      refuses("no rank -1", () -> comm.send(data, Messages.ANY_SOURCE, 0));
      refuses("the tag is -1", () -> comm.send(data, 0, Messages.ANY_TAG));
      refuses("the tag is -2", () -> comm.probe(0, -2));
      refuses("null", () -> comm.receive(null, 0, 0));
      refuses("confined", () -> comm.async().send(confined, 0, 0));
      refuses(
          "read-only",
          () -> comm.receive(Buffer.of(data.segment().asReadOnly(), DataType.INT32), 0, 0));
      refuses("overlaps", () -> comm.sendReceive(data, 0, data.slice(3, 1), 0, 0));
      refuses("no rank 9", () -> comm.batch().send(data, 0, 0).send(data, 9, 0).start());
      assertThat(comm.tryProbe(0, Messages.ANY_TAG)).isEmpty();
    }
  }

  @Test
  void noTwoMixedRecordsPassForEachOther() {
    IntFunction<Buffer> recordOf =
        floats -> {
          MemoryLayout[] fields =
              IntStream.range(0, 15)
                  .mapToObj(i -> (floats >> i & 1) == 1 ? JAVA_FLOAT : JAVA_INT)
                  .toArray(MemoryLayout[]::new);
          DataType type = DataType.of(MemoryLayout.structLayout(fields));
          return Buffer.of(MemorySegment.ofArray(new int[15]), type);
        };
    try (ThreadJob job = ThreadJob.of("a")) {
      Communicator comm = job.rank(0);
      comm.send(recordOf.apply(1), 0, 0);
      for (int floats = 2; floats < 1 << 15; floats++) {
        Buffer other = recordOf.apply(floats);
        assertThatThrownBy(() -> comm.receive(other, 0, 0)).isInstanceOf(MismatchException.class);
      }
      assertThat(comm.receive(recordOf.apply(1), 0, 0).count()).isOne();
    }
  }

  @Test
  void theLastRankGetsItsOwnMessagesFromAnySource() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            if (comm.rank() == 1) {
              comm.close();
              return;
            }
            int[] data = {0};
            ThrowingCallable receive = () -> comm.receive(Buffer.of(data), Messages.ANY_SOURCE, 0);
            assertThatThrownBy(receive).isInstanceOf(RankFailedException.class);
            for (int i = 0; i < 100; i++) {
              comm.send(Buffer.of(new int[] {i}), 0, 0);
              if (i % 2 == 0) {
                assertThat(comm.probe(Messages.ANY_SOURCE, 0).source()).isZero();
              }
              comm.receive(Buffer.of(data), Messages.ANY_SOURCE, 0);
              assertThat(data).containsExactly(i);
            }
            assertThatThrownBy(receive).isInstanceOf(RankFailedException.class);
          });
    }
  }

  @Test
  void tryProbeDoesNotWaitWhenAnotherThreadTakesTheMessage() {
    try (ThreadJob job = ThreadJob.of("a", config -> config.callTimeout(Duration.ofSeconds(10)))) {
      Communicator comm = job.rank(0);
      var round = new CyclicBarrier(2);
      ThreadJob.rethrow(
          ThreadJob.inParallel(
              2,
              thread -> {
                for (int i = 0; i < 20_000; i++) {
                  round.await(20, TimeUnit.SECONDS);
                  if (thread == 0) {
                    comm.send(Buffer.of(new int[1]), 0, 0);
                    assertThat(comm.receive(Buffer.of(new int[1]), 0, Messages.ANY_TAG).count())
                        .isOne();
                  } else {
                    for (int look = 0; look < 50; look++) {
                      comm.tryProbe(0, 0).ifPresent(found -> assertThat(found.count()).isOne());
                    }
                  }
                }
              }));
    }
  }

  private static void refuses(String words, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words);
  }
}
