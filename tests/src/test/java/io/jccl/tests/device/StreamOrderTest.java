package io.jccl.tests.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Device;
import io.jccl.DeviceStream;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.Finish;
import io.jccl.cuda.kernel.Operand;
import io.jccl.cuda.kernel.ReduceLauncher;
import io.jccl.cuda.kernel.Reduction;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call between a slow producer and a consumer, on a stream that another framework owns. */
@Tag("gpu")
class StreamOrderTest {
  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void aCallSeesTheWorkBeforeItAndTheWorkAfterItSeesTheResult(String mode) throws IOException {
    ProcessJob job = new ProcessJob("2").environment("JCCL_CUDA_MODE", mode);
    assertThat(job.run(0, Rank.class, mode)).containsExactly("in order", "in order");
  }

  /** One rank's program. */
  static final class Rank {
    private static final int COUNT = 100_003;

    private final Communicator comm;
    private final Device device;
    private final Stream foreign;
    private final ReduceLauncher kernels;
    private final PinnedMemory brake;
    private final boolean runsAhead;
    private int turn;

    private Rank(Communicator comm, boolean runsAhead) {
      this.comm = comm;
      this.device = comm.device();
      Context context = Driver.gpus().get(device.ordinal()).retainContext();
      this.foreign = Stream.create(context);
      this.kernels = ReduceLauncher.withoutCublas(context);
      this.brake = new PinnedMemory(context, Integer.BYTES);
      brake.segment().fill((byte) 0);
      this.runsAhead = runsAhead;
    }

    static void main(String[] args) throws InterruptedException {
      try (Communicator comm = Communicator.connect()) {
        var rank = new Rank(comm, !args[0].equals("direct"));
        rank.produceReduceAndConsume(false);
        rank.produceReduceAndConsume(true);
      }
      IO.println("in order");
    }

    private void produceReduceAndConsume(boolean asynchronous) throws InterruptedException {
      DeviceStream stream = device.wrapStream(foreign.handle());
      Buffer ones = device.allocate(DataType.FLOAT32, COUNT);
      Buffer data = device.allocate(DataType.FLOAT32, COUNT);
      Buffer consumed = device.allocate(DataType.FLOAT32, COUNT);
      float[] values = new float[COUNT];
      Arrays.fill(values, 1);
      stream.copy(Buffer.of(values), ones);
      comm.on(stream).barrier();

      // The producer cannot run until the brake is off.
      foreign.waitValue(brake.deviceAddress(), ++turn);
      scale(data, ones, comm.rank() + 2);
      if (asynchronous) {
        Request request = comm.async().on(stream).allReduce(data, ReduceOp.SUM);
        Thread.sleep(200);
        assertThat(request.isDone()).isFalse();
        releaseBrake();
        request.await();
      } else {
        if (!runsAhead) {
          CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(this::releaseBrake);
        }
        comm.on(stream).allReduce(data, ReduceOp.SUM);
      }
      scale(consumed, data, 10);
      if (runsAhead && !asynchronous) {
        Thread.sleep(200);
        assertThat(foreign.isIdle()).isFalse();
        releaseBrake();
      }

      stream.copy(consumed, Buffer.of(values));
      assertThat(values).containsOnly(10 * (2 + 3));
    }

    private void releaseBrake() {
      JAVA_INT.varHandle().setVolatile(brake.segment(), 0L, turn);
    }

    private void scale(Buffer target, Buffer source, double factor) {
      kernels.enqueue(
          foreign,
          new Reduction(
              BuiltInType.FLOAT32,
              BuiltInOp.SUM,
              Operand.plain(device.addressOf(target)),
              List.of(Operand.plain(device.addressOf(source))),
              COUNT,
              new Finish.Scale(factor)));
    }
  }
}
