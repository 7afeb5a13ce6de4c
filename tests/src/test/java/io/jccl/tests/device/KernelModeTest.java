package io.jccl.tests.device;

import static io.jccl.tests.device.OnGpu.connect;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.JcclTimeoutException;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.tests.job.ThreadJob;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Eager calls in the mode kernel: how they are ordered, and how they fail. */
@Tag("gpu")
class KernelModeTest {
  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void theHostRunsAheadOfAPeerThatIsLate(String layout) {
    var issued = new CountDownLatch(1);
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 600);
            gpu.fill(comm.rank() + 1);
            if (comm.rank() == 1) {
              assertThat(issued.await(60, SECONDS)).isTrue();
              Thread.sleep(2000);
            }
            for (int call = 0; call < 100; call++) {
              gpu.calls().allReduce(gpu.data(), call == 0 ? ReduceOp.SUM : ReduceOp.MAX);
            }
            issued.countDown();
            assertThat(gpu.values()).containsOnly(3);
            assertThat(comm.counters().bytesSentTo(1 - comm.rank()))
                .isGreaterThanOrEqualTo(100 * 600 * 4);
            if (comm.rank() == 0) {
              assertThat(comm.counters().waitedFor(1)).isPositive();
            }
          });
    }
  }

  @Test
  void aCallOnAnotherStreamWaitsForTheLast() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 3000);
            DeviceStream other = comm.device().newStream();
            gpu.fill(1);
            for (int call = 0; call < 10; call++) {
              comm.on(other).allReduce(gpu.data(), ReduceOp.SUM);
              gpu.sum();
            }
            assertThat(gpu.values()).containsOnly(1 << 20);
          });
    }
  }

  /** A free would wait for the kernel, and keep the other thread from launching its own. */
  @Tag("emulator")
  @ParameterizedTest
  @ValueSource(strings = {"kernel", "staged"})
  void aBufferCanBeClosedWhileACallWaitsForAnotherThread(String mode) {
    var closed = new CountDownLatch(1);
    try (ThreadJob job = ThreadJob.of("aa", config -> config.cudaMode(mode).bufferMegabytes(1))) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            Buffer spare = comm.device().allocate(DataType.INT32, 4);
            gpu.fill(1);
            if (comm.rank() == 1) {
              assertThat(closed.await(20, SECONDS)).isTrue();
            }
            gpu.sum();
            spare.close();
            closed.countDown();
            assertThat(gpu.values()).containsOnly(2);
          });
    }
  }

  @Test
  void closingGivesTheGpusMemoryBack() {
    try (Context context = Driver.gpus().getFirst().retainContext()) {
      Runnable job =
          () -> {
            try (ThreadJob ranks = ThreadJob.of("aab", config -> config.cudaMode("kernel"))) {
              ranks.run(comm -> OnGpu.of(comm, 4));
            }
          };
      job.run();
      long free = context.freeBytes();
      job.run();
      assertThat(free - context.freeBytes()).isLessThan(2 << 20);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void rootsThatDifferAreFoundThoughNobodySends(String layout) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            assertThatThrownBy(
                    () -> {
                      gpu.calls().broadcast(gpu.data(), 1 - comm.rank());
                      gpu.stream().synchronize();
                    })
                .isInstanceOf(MismatchException.class)
                .hasMessageContaining("same root");
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void aCountThatOnlyTwoRanksKnowIsCheckedBeforeAnyDataIsTouched(String layout) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 20);
            Buffer input = comm.device().allocate(DataType.INT32, 20);
            gpu.fill(9);
            long[] sent = comm.rank() == 0 ? new long[] {0, 7} : new long[] {0, 0};
            long[] expected = comm.rank() == 0 ? new long[] {0, 0} : new long[] {5, 0};
            assertThatThrownBy(
                    () -> {
                      gpu.calls().allToAllV(input, sent, null, gpu.data(), expected, null);
                      gpu.stream().synchronize();
                      comm.barrier();
                    })
                .isInstanceOf(MismatchException.class)
                .hasMessageContainingAll("sends 7 elements", "expects 5");
            assertThat(gpu.values()).containsOnly(9);
          });
    }
  }

  @Test
  void aDeadlineFreesTheStreamAndLeavesTheContextUsable() {
    var failed = new CountDownLatch(1);
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 40_000);
            if (comm.rank() == 0) {
              var hurried =
                  gpu.calls().with(Options.builder().timeout(Duration.ofMillis(300)).build());
              hurried.allReduce(gpu.data(), ReduceOp.SUM);
              hurried.barrier();
              assertThatThrownBy(gpu.stream()::synchronize)
                  .isInstanceOf(JcclTimeoutException.class)
                  .hasMessageContaining("rank 1");
              failed.countDown();
            }
            assertThat(failed.await(60, SECONDS)).isTrue();
            try (Communicator rest = comm.shrink()) {
              gpu.fill(4);
              rest.allReduce(gpu.data(), ReduceOp.SUM);
              assertThat(gpu.values()).containsOnly(8);
            }
          });
    }
  }

  @Test
  void aRequestThatFailsBeforeItsKernelStartsLeavesItsBuffersAlone() {
    var turns = new CyclicBarrier(2);
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            Buffer zeros = comm.device().allocate(DataType.INT32, 2);
            gpu.fill(9);
            try (Context context = Driver.gpus().get(comm.device().ordinal()).retainContext();
                Brake brake = new Brake(context)) {
              brake.hold(gpu.stream());
              Request request = gpu.calls().async().allGather(zeros, gpu.data());
              turns.await(60, SECONDS);
              comm.abort("enough");
              assertThatThrownBy(request::await).isInstanceOf(RankFailedException.class);
              turns.await(60, SECONDS);
              brake.release();
              assertThatThrownBy(gpu.stream()::synchronize).isInstanceOf(RankFailedException.class);
              assertThat(gpu.values()).containsOnly(9);
              turns.await(60, SECONDS);
            }
          });
    }
  }

  @Test
  void aWrappedStreamIsTheSameEachTimeAndReportsTheFailure() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4 + comm.rank());
            long handle = gpu.stream().handle();
            assertThat(comm.on(comm.device().wrapStream(handle)))
                .isSameAs(comm.on(comm.device().wrapStream(handle)));
            try (DeviceStream wrapped = comm.device().wrapStream(handle)) {
              comm.on(wrapped).allReduce(gpu.data(), ReduceOp.SUM);
            }
            assertThatThrownBy(comm.device().wrapStream(handle)::synchronize)
                .isInstanceOf(MismatchException.class);
          });
    }
  }
}
