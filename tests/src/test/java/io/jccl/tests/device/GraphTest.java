package io.jccl.tests.device;

import static io.jccl.tests.device.OnGpu.connect;
import static java.util.concurrent.TimeUnit.SECONDS;
import static jcuda.driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceEvent;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.tests.job.ThreadJob;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that are captured in a CUDA graph, and what can go wrong in a replay. */
@Tag("gpu")
class GraphTest {
  @ParameterizedTest
  @CsvSource({"aa, 5", "aa, 9000", "aab, 700"})
  void replaysMixWithEagerCallsWhileTheStampsWrap(String layout, int count) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, count);
            int size = comm.size();
            gpu.fill(7);
            DeviceGraph twice = gpu.capture(() -> repeat(2, gpu::sum));
            assertThat(gpu.values()).as("after the capture").containsOnly(7);
            for (int turn = 0; turn < 25; turn++) {
              gpu.fill(turn);
              twice.launch(gpu.stream());
              gpu.sum();
              comm.barrier();
              assertThat(gpu.values()).containsOnly(turn * size * size * size);
            }
          });
    }
  }

  @Test
  void callsOnTwoStreamsOfOneCaptureKeepTheirOrder() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 100);
            DeviceStream side = comm.device().newStream();
            DeviceGraph graph =
                gpu.capture(
                    () -> {
                      follow(side, gpu.stream());
                      gpu.sum();
                      comm.on(side).allReduce(gpu.data(), ReduceOp.PROD);
                      follow(gpu.stream(), side);
                    });
            for (int turn = 0; turn < 20; turn++) {
              gpu.fill(3);
              graph.launch(gpu.stream());
              assertThat(gpu.values()).containsOnly(36);
            }
          });
    }
  }

  /** The capture is in the strictest mode, and outlasts the silence after which a GPU is asked. */
  @Test
  void aFrameworksOwnCaptureWorksBesideACallThatHasNotStarted() {
    var turns = new CyclicBarrier(2);
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 10);
            gpu.fill(1);
            try (Context context = Driver.gpus().get(comm.device().ordinal()).retainContext();
                Context.Scope _ = context.enter();
                Brake brake = new Brake(context)) {
              var theirs = new CUstream();
              var graph = new CUgraph();
              var exec = new CUgraphExec();
              succeeds(JCudaDriver.cuStreamCreate(theirs, 1));
              DeviceStream wrapped = comm.device().wrapStream(Brake.handleOf(theirs));
              brake.hold(gpu.stream());
              gpu.sum();
              turns.await(60, SECONDS);
              succeeds(JCudaDriver.cuStreamBeginCapture(theirs, CU_STREAM_CAPTURE_MODE_GLOBAL));
              comm.on(wrapped).allReduce(gpu.data(), ReduceOp.SUM);
              Thread.sleep(800);
              succeeds(JCudaDriver.cuStreamEndCapture(theirs, graph));
              turns.await(60, SECONDS);
              succeeds(JCudaDriver.cuGraphInstantiate(exec, graph, 0));
              brake.release();
              gpu.stream().synchronize();
              repeat(3, () -> succeeds(JCudaDriver.cuGraphLaunch(exec, theirs)));
              wrapped.synchronize();
              assertThat(gpu.values()).containsOnly(16);
              succeeds(JCudaDriver.cuGraphExecDestroy(exec));
              succeeds(JCudaDriver.cuGraphDestroy(graph));
              succeeds(JCudaDriver.cuStreamDestroy(theirs));
              turns.await(60, SECONDS);
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void whatCannotBeCapturedIsRefusedAndHarmsNothing(String mode) {
    try (ThreadJob job = ThreadJob.of("aa", config -> config.cudaMode(mode).bufferMegabytes(1))) {
      job.run(
          comm -> {
            var gpu =
                new OnGpu(
                    comm, comm.device().newStream(), comm.device().allocate(DataType.INT32, 4));
            Buffer floats = comm.device().allocate(DataType.FLOAT32, 4);
            refusedInCapture(gpu, "first device call", gpu::sum);
            gpu.fill(1);
            gpu.sum();
            assertThat(gpu.calls().local().sumOfSquares(floats)).isZero();
            refusedInCapture(gpu, "being captured", () -> gpu.calls().async().barrier());
            refusedInCapture(gpu, "this message", () -> gpu.calls().async().send(gpu.data(), 0, 0));
            refusedInCapture(gpu, "rows and norms", () -> gpu.calls().local().sumOfSquares(floats));
            if (!mode.equals("kernel")) {
              refusedInCapture(gpu, "only the CUDA mode kernel", gpu::sum);
              refusedInCapture(gpu, "this message", () -> gpu.calls().send(gpu.data(), 0, 0));
            }
            gpu.sum();
            assertThat(gpu.values()).containsOnly(4);
          });
    }
  }

  @Test
  void aCallThatOnlyOneRankCapturesIsAMismatch() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            assertThatThrownBy(
                    () -> {
                      if (comm.rank() == 0) {
                        gpu.capture(gpu::sum);
                      } else {
                        gpu.sum();
                      }
                      comm.barrier();
                    })
                .isInstanceOf(MismatchException.class)
                .hasMessageContaining("must capture the same calls");
          });
    }
  }

  /** With each rank as the root both send; with the other as the root, neither does. */
  @ParameterizedTest
  @CsvSource({"aa, false", "aa, true", "ab, true"})
  void replaysOfDifferentGraphsAreAMismatch(String layout, boolean nobodySends) {
    try (ThreadJob job = connect(layout)) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            DeviceGraph[] graphs = new DeviceGraph[2];
            for (int i = 0; i < graphs.length; i++) {
              int root = 1 - i;
              graphs[i] =
                  gpu.capture(
                      nobodySends ? () -> gpu.calls().broadcast(gpu.data(), root) : gpu::sum);
            }
            assertThatThrownBy(() -> gpu.replay(graphs[comm.rank()]))
                .isInstanceOf(MismatchException.class)
                .hasMessageContainingAll("ran call #", "launch the same graphs");
            assertSurvivorsCanSum(gpu);
          });
    }
  }

  @Test
  void aReplayHasItsCallsDeadlineFromWhenItRuns() {
    var failed = new CountDownLatch(1);
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            Options hurried = Options.builder().timeout(Duration.ofMillis(700)).build();
            DeviceGraph graph = gpu.capture(() -> gpu.calls().with(hurried).barrier());
            Thread.sleep(1600);
            comm.barrier();
            gpu.replay(graph);
            if (comm.rank() == 0) {
              assertThatThrownBy(() -> gpu.replay(graph))
                  .isInstanceOf(JcclTimeoutException.class)
                  .hasMessageContainingAll("in a replay of call #", "rank 1 is in no call");
              failed.countDown();
            }
            assertThat(failed.await(60, SECONDS)).isTrue();
            assertSurvivorsCanSum(gpu);
          });
    }
  }

  @Test
  void anAbortFreesTheStreamOfManyReplays() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 50_000);
            DeviceGraph graph = gpu.capture(gpu::sum);
            DeviceStream other = comm.device().newStream();
            comm.barrier();
            if (comm.rank() == 0) {
              repeat(50, () -> graph.launch(other));
              assertThatThrownBy(other::synchronize)
                  .isInstanceOf(RankFailedException.class)
                  .hasMessageContainingAll("a replay", "enough");
              other.synchronize();
            } else {
              Thread.sleep(200);
              comm.abort("enough");
            }
            assertSurvivorsCanSum(gpu);
          });
    }
  }

  @Test
  void aReplayFailsIfAPeerHasClosedWithoutIt() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            DeviceGraph graph = gpu.capture(gpu::sum);
            gpu.replay(graph);
            if (comm.rank() == 1) {
              comm.close();
            } else {
              assertThatThrownBy(() -> gpu.replay(graph))
                  .isInstanceOf(RankFailedException.class)
                  .hasMessageContainingAll("rank 1", "closed without this replay");
            }
          });
    }
  }

  @Test
  void aRootThatClosesAtOnceStillServesItsReplayToALatePeer() {
    try (ThreadJob job = connect("ab")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 3000);
            gpu.fill(comm.rank() + 5);
            DeviceGraph graph = gpu.capture(() -> gpu.calls().broadcast(gpu.data(), 1));
            if (comm.rank() == 1) {
              gpu.replay(graph);
              comm.close();
            } else {
              Thread.sleep(500);
              gpu.replay(graph);
              assertThat(gpu.values()).containsOnly(6);
            }
          });
    }
  }

  @Test
  void replaysThatOverlapAreAnError() {
    try (ThreadJob job = connect("aa")) {
      job.run(
          comm -> {
            var gpu = OnGpu.of(comm, 4);
            DeviceGraph first = gpu.capture(gpu::sum);
            DeviceGraph second = gpu.capture(gpu::sum);
            comm.barrier();
            if (comm.rank() == 0) {
              first.launch(gpu.stream());
              second.launch(comm.device().newStream());
            }
            assertThatThrownBy(comm.rank() == 0 ? gpu.stream()::synchronize : comm::barrier)
                .isInstanceOf(JcclException.class)
                .hasMessageContaining("at the same time as another");
          });
    }
  }

  private static void assertSurvivorsCanSum(OnGpu gpu) {
    try (Communicator rest = gpu.comm().shrink()) {
      gpu.fill(2);
      rest.on(gpu.stream()).allReduce(gpu.data(), ReduceOp.SUM);
      assertThat(gpu.values()).containsOnly(2 * rest.size());
    }
  }

  /** The capture itself must succeed, so the refusal has enqueued and spoilt nothing. */
  private static void refusedInCapture(OnGpu gpu, String complaint, Runnable call) {
    gpu.capture(
            () ->
                assertThatIllegalArgumentException()
                    .isThrownBy(call::run)
                    .withMessageContaining(complaint))
        .close();
  }

  private static void follow(DeviceStream later, DeviceStream earlier) {
    try (DeviceEvent event = earlier.record()) {
      later.waitFor(event);
    }
  }

  private static void repeat(int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      action.run();
    }
  }

  private static void succeeds(int result) {
    assertThat(result).isZero();
  }
}
