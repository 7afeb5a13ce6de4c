package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Survivors go on with the device buffers and the stream that they had. */
@Tag("gpu")
class DeviceRecoveryTest {
  @ParameterizedTest
  @ValueSource(strings = {"kernel", "direct", "staged"})
  void deviceCallsWorkAfterAShrink(String mode) throws IOException {
    ProcessJob job =
        new ProcessJob("3").environment("JCCL_CUDA_MODE", mode).environment("JCCL_BUFFSIZE", 1);
    assertThat(job.run(137, Rank.class)).containsExactly("lost [0], sum 3", "lost [0], sum 3");
  }

  /** One rank's program. */
  static final class Rank {
    static void main() {
      try (Communicator comm = Communicator.connect();
          DeviceStream stream = comm.device().newStream()) {
        Buffer data = comm.device().allocate(DataType.INT32, 1);
        try {
          sum(comm, comm, stream, data);
          comm.agree(true);
          if (comm.rank() == 0) {
            Signals.after(Duration.ofMillis(100), "KILL");
          }
          sum(comm, comm, stream, data);
        } catch (RankFailedException e) {
          try (Communicator rest = comm.shrink()) {
            IO.println("lost " + e.failedRanks() + ", sum " + sum(comm, rest, stream, data));
          }
        }
      }
    }

    private static int sum(
        Communicator world, Communicator comm, DeviceStream stream, Buffer data) {
      int[] value = {world.rank()};
      stream.copy(Buffer.of(value), data);
      comm.on(stream).allReduce(data, ReduceOp.SUM);
      stream.copy(data, Buffer.of(value));
      return value[0];
    }
  }
}
