package io.jccl.tests.device;

import static io.jccl.Messages.ANY_SOURCE;
import static io.jccl.Messages.ANY_TAG;
import static io.jccl.Messages.NOBODY;
import static io.jccl.tests.device.OnGpu.connect;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.Status;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.Waiting;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that are kernels on a stream. */
@Tag("gpu")
class StreamMessagesTest {
  /** Beyond the eager limit, and many times a FIFO's slots. */
  private static final int LONG = 90_001;

  @ParameterizedTest
  @ValueSource(strings = {"a", "aa", "aab"})
  void messagesOfAnySizeAndAlignmentGoRound(String layout) {
    run(
        layout,
        gpu -> {
          int size = gpu.comm().size();
          int left = (gpu.comm().rank() + size - 1) % size;
          Buffer from = gpu.comm().device().allocate(DataType.INT8, LONG + 1);
          Buffer into = gpu.comm().device().allocate(DataType.INT8, LONG + 4);
          gpu.stream().copy(Buffer.of(bytes(gpu.comm().rank(), LONG + 1)), from);
          for (int count : new int[] {0, 1, 16_384, 16_385, LONG}) {
            Status status =
                gpu.calls()
                    .sendReceive(
                        from.slice(1, count), (left + 2) % size, into.slice(3, count + 1), left, 7);
            byte[] found = new byte[count + 1];
            gpu.stream().copy(into.slice(3, count + 1), Buffer.of(found));
            byte[] expected = Arrays.copyOfRange(bytes(left, count + 1), 1, count + 2);
            assertThat(Arrays.mismatch(found, expected)).isEqualTo(-1);
            assertThat(status.count()).isEqualTo(count);
          }
        });
  }

  /** There are more messages than can be pending, so in the end it has to wait for some. */
  @Test
  void theHostRunsAheadOfALatePeer() {
    var issued = new CountDownLatch(1);
    run(
        "aa",
        gpu -> {
          if (gpu.comm().rank() == 1) {
            assertThat(issued.await(60, SECONDS)).isTrue();
          }
          gpu.fill(gpu.comm().rank() + 5);
          for (int turn = 0; turn < 40; turn++) {
            Batch batch = gpu.calls().batch();
            for (int i = 0; i < 120; i++) {
              Buffer one = gpu.data().slice(turn * 120 + i, 1);
              var _ = gpu.comm().rank() == 0 ? batch.receive(one, 1, i) : batch.send(one, 0, i);
            }
            batch.run();
            if (turn == 20) {
              issued.countDown();
            }
          }
          assertThat(Arrays.copyOf(gpu.values(), 4800)).containsOnly(6);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void tagsWildcardsAndProbesKeepTheirMeaning(String layout) {
    run(
        layout,
        gpu -> {
          Buffer data = gpu.data();
          if (gpu.comm().rank() == 0) {
            upload(gpu, IntStream.range(0, LONG).toArray());
            gpu.calls().send(data.slice(1, 2), 1, 1);
            gpu.calls().send(data.slice(2, 2), 1, 2);
            gpu.comm().send(Buffer.of(new int[] {-3}), 1, 2);
            gpu.calls().batch().send(data.slice(9, 9000), 1, 3).send(data, 1, 4).run();
            gpu.calls().send(data.slice(5, 7000), 1, 5);
            gpu.comm().send(Buffer.of(IntStream.range(7, 80_007).toArray()), 1, 6);
            gpu.stream().synchronize();
            return;
          }
          gpu.calls().receive(data.slice(0, 2), 0, 2);
          assertThat(gpu.comm().probe(0, 2).count()).as("the one after").isOne();
          gpu.calls().receive(data.slice(2, 1), 0, 2);
          Status oldest = gpu.calls().receive(data.slice(3, 5), ANY_SOURCE, ANY_TAG);
          assertThat(List.of(oldest.source(), oldest.tag(), oldest.count()))
              .containsExactly(0, 1, 2L);
          assertThat(gpu.values()).startsWith(2, 3, -3, 1, 2, 0);

          gpu.calls().receive(data, 0, 4);
          assertThat(gpu.values()).isEqualTo(IntStream.range(0, LONG).toArray());
          assertThat(gpu.calls().receive(data, ANY_SOURCE, 3).count()).isEqualTo(9000);
          assertThat(gpu.values()).startsWith(IntStream.range(9, 9009).toArray());

          int[] onHost = new int[(int) gpu.comm().probe(0, ANY_TAG).count()];
          gpu.comm().receive(Buffer.of(onHost), 0, 5);
          assertThat(onHost).isEqualTo(IntStream.range(5, 7005).toArray());
          gpu.calls().receive(data, 0, 6);
          assertThat(gpu.values()).startsWith(IntStream.range(7, 80_007).toArray());
        });
  }

  @Test
  void aStreamThatWaitsForAMessageHoldsUpNoOther() {
    run(
        "aa",
        gpu -> {
          int other = 1 - gpu.comm().rank();
          DeviceStream second = gpu.comm().device().newStream();
          gpu.fill(gpu.comm().rank() + 1);
          gpu.calls().receive(gpu.data().slice(0, 9000), other, 1);
          gpu.calls().send(gpu.data().slice(0, 9000), other, 2);
          gpu.comm().on(second).send(gpu.data().slice(9000, 9000), other, 1);
          gpu.comm().on(second).receive(gpu.data().slice(9000, 9000), other, 2);
          second.synchronize();
          int[] values = gpu.values();
          assertThat(Arrays.copyOf(values, 9000)).containsOnly(other + 1);
          assertThat(Arrays.copyOfRange(values, 9000, LONG)).containsOnly(2 - other);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void replaysMixWithEagerMessagesAndCollectives(String layout) {
    run(
        layout,
        gpu -> {
          int other = 1 - gpu.comm().rank();
          Buffer first = gpu.data().slice(0, 20_000);
          Buffer second = gpu.data().slice(20_000, 20_000);
          Buffer one = gpu.data().slice(40_000, 1);
          Status[] captured = new Status[1];
          DeviceGraph graph =
              gpu.capture(
                  () -> {
                    captured[0] = gpu.calls().sendReceive(first, other, second, other, 0);
                    gpu.calls().send(second.slice(0, 1), other, 0);
                    gpu.calls().receive(one, other, 0);
                    gpu.calls().receive(one, NOBODY, 0);
                    gpu.calls().allReduce(second, ReduceOp.SUM);
                  });
          assertThat(captured[0].source()).isEqualTo(other);
          assertThatIllegalStateException().isThrownBy(captured[0]::count);
          for (int turn = 1; turn <= 12; turn++) {
            gpu.fill(turn * (gpu.comm().rank() + 1));
            graph.launch(gpu.stream());
            gpu.calls().sendReceive(second, other, first, other, 0);
            int[] values = gpu.values();
            assertThat(Arrays.copyOf(values, 40_000)).containsOnly(3 * turn);
            assertThat(values[40_000]).isEqualTo(turn * (gpu.comm().rank() + 1));
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMessageThatIsTooLongStaysForAnotherReceive(boolean inGraph) {
    run(
        "aa",
        gpu -> {
          if (gpu.comm().rank() == 0) {
            gpu.fill(4);
            gpu.calls().send(gpu.data(), 1, 0);
            return;
          }
          Runnable tooShort = () -> gpu.calls().receive(gpu.data().slice(0, 5), 0, 0);
          if (inGraph) {
            gpu.capture(tooShort).launch(gpu.stream());
          } else {
            tooShort.run();
          }
          assertThatThrownBy(gpu.stream()::synchronize)
              .isInstanceOf(MismatchException.class)
              .hasMessageContainingAll(LONG + " x INT32", "too long");
          assertThatThrownBy(() -> gpu.calls().receive(gpu.data().slice(0, 6), 0, 0).count())
              .isInstanceOf(MismatchException.class);
          gpu.calls().receive(gpu.data(), 0, 0);
          assertThat(gpu.values()).containsOnly(4);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void aRankThatClosesAtOnceStillDeliversAndThenIsMissed(String layout) {
    run(
        layout,
        gpu -> {
          if (gpu.comm().rank() == 0) {
            gpu.fill(9);
            gpu.calls().send(gpu.data(), 1, 0);
            gpu.comm().close();
            return;
          }
          Thread.sleep(300);
          gpu.calls().receive(gpu.data(), 0, 0);
          assertThat(gpu.values()).containsOnly(9);
          gpu.calls().receive(gpu.data(), 0, 0);
          assertThatThrownBy(gpu.stream()::synchronize)
              .isInstanceOf(RankFailedException.class)
              .hasMessageContaining("has closed");
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAbortFreesTheStream(boolean inGraph) {
    run(
        "aa",
        gpu -> {
          if (gpu.comm().rank() == 1) {
            gpu.comm().barrier();
            Thread.sleep(200);
            gpu.comm().abort("enough");
          } else {
            Runnable receive = () -> gpu.calls().receive(gpu.data(), 1, 0);
            DeviceGraph graph = gpu.capture(receive);
            for (int i = 0; i < 10; i++) {
              (inGraph ? (Runnable) () -> graph.launch(gpu.stream()) : receive).run();
            }
            gpu.comm().barrier();
            assertThatThrownBy(gpu.stream()::synchronize)
                .isInstanceOf(RankFailedException.class)
                .hasMessageContaining("enough");
          }
          try (Communicator rest = gpu.comm().shrink()) {
            int other = 1 - rest.rank();
            gpu.fill(rest.rank());
            rest.on(gpu.stream()).barrier();
            rest.on(gpu.stream()).sendReceive(gpu.data(), other, other, 0);
            assertThat(gpu.values()).containsOnly(other);
          }
        });
  }

  @Test
  void theDeadlineRunsThoughNoThreadWaits() {
    run(
        "aa",
        gpu -> {
          if (gpu.comm().rank() == 0) {
            Options hurried = Options.builder().timeout(Duration.ofMillis(500)).build();
            gpu.calls().with(hurried).receive(gpu.data(), 1, 3);
          }
          Waiting.until("it fails", () -> gpu.comm().failure().isPresent());
          assertThat(gpu.comm().failure().orElseThrow())
              .isInstanceOf(JcclTimeoutException.class)
              .hasMessageContaining("receive from rank 1 with tag 3");
        });
  }

  /** The detector judges only processes in which nothing else runs. */
  @Test
  void streamsThatWaitForEachOtherAreADeadlockAndASlowOneIsNot() throws IOException {
    List<String> lines = new ProcessJob("2").settings("JCCL_CUDA_MODE=kernel").run(0, Rank.class);
    assertThat(lines)
        .hasSize(2)
        .allMatch(line -> line.matches("got 1, then .*wait for each other.*tag 8.*"));
  }

  /** One rank's program. */
  static final class Rank {
    static void main() {
      String first = "";
      try (Communicator comm = Communicator.connect()) {
        var gpu = OnGpu.of(comm, 5000);
        int other = 1 - comm.rank();
        gpu.fill(1);
        try (Context context = Driver.gpus().get(comm.device().ordinal()).retainContext();
            Brake brake = new Brake(context)) {
          brake.hold(gpu.stream());
          // As one of the library's own threads, it does not keep the detector from judging.
          Thread.ofPlatform()
              .name("jccl-brake")
              .start(
                  () -> {
                    LockSupport.parkNanos(comm.rank() == 0 ? 2_500_000_000L : 1);
                    brake.release();
                  });
          if (comm.rank() == 0) {
            gpu.calls().send(gpu.data(), other, 0);
          }
          gpu.calls().receive(gpu.data(), other, 0);
          if (comm.rank() == 1) {
            gpu.calls().send(gpu.data(), other, 0);
          }
          first = "got " + gpu.values()[0];
        }
        gpu.calls().receive(gpu.data(), other, 8);
        gpu.calls().send(gpu.data(), other, 8);
        gpu.stream().synchronize();
      } catch (JcclException e) {
        IO.println(first + ", then " + e.getMessage().replace('\n', ' '));
      }
    }
  }

  private static void run(String layout, ThreadJob.Action<OnGpu> action) {
    try (ThreadJob job = connect(layout)) {
      job.run(comm -> action.run(OnGpu.of(comm, LONG)));
    }
  }

  private static void upload(OnGpu gpu, int[] values) {
    gpu.stream().copy(Buffer.of(values), gpu.data());
  }

  private static byte[] bytes(int seed, int count) {
    byte[] values = new byte[count];
    new Random(seed).nextBytes(values);
    return values;
  }
}
