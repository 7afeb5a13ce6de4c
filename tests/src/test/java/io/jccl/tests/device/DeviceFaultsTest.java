package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes wrong around a GPU. A rank prints its exception only once its stream has drained. */
@Tag("gpu")
class DeviceFaultsTest {
  private static final int KILLED = 128 + 9;

  @ParameterizedTest
  @CsvSource({"kernel, 2+1", "direct, 2+1", "staged, 2+1"})
  void aPeersDeathIsNamed(String mode, String nodes) throws IOException {
    ProcessJob job = new ProcessJob(nodes).environment("JCCL_CUDA_MODE", mode);
    assertThat(job.run(KILLED, Rank.class, "1"))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains("RankFailedException", "rank 1"));
  }

  @Tag("emulator")
  @ParameterizedTest
  @CsvSource({
    "kernel, cuLaunchKernel, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
    "kernel, kernel, CUDA_ERROR_LAUNCH_FAILED",
    "direct, cuLaunchKernel, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
    "staged, cuLaunchKernel, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
    "direct, kernel, CUDA_ERROR_LAUNCH_FAILED",
    "staged, kernel, CUDA_ERROR_LAUNCH_FAILED"
  })
  void aKernelThatFailsIsNamedOnEveryRank(String mode, String call, String error)
      throws IOException {
    ProcessJob job =
        new ProcessJob("2")
            .environment("JCCL_CUDA_MODE", mode)
            .environment(1, "CUEMU_FAIL", call + ":" + error + ":60");
    assertThat(job.run(0, Rank.class))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains("rank 1", "allReduce #", error));
  }

  @Tag("emulator")
  @ParameterizedTest
  @ValueSource(strings = {"auto", "staged"})
  void aRankWithNoRoomForScratchFailsTheSetUpOnAll(String mode) throws IOException {
    ProcessJob job =
        new ProcessJob("2")
            .environment("JCCL_CUDA_MODE", mode)
            .environment(1, "CUEMU_MEMORY_MB", "50");
    assertThat(job.run(0, Rank.class))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains("set up", "rank 1", "OUT_OF_MEMORY"));
  }

  @Test
  @Tag("full")
  void aUcxWithoutCudaMeansStagedUnlessDirectIsAskedFor() throws IOException {
    assertThat(withoutCudaInUcx("auto")).containsExactly("done", "done");
    assertThat(withoutCudaInUcx("direct"))
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).contains("JCCL_CUDA_MODE", "has no CUDA support"));
  }

  private static List<String> withoutCudaInUcx(String mode) throws IOException {
    return new ProcessJob("1+1")
        .environment("JCCL_CUDA_MODE", mode)
        .environment(1, "UCX_TLS", "tcp")
        .run(0, Rank.class);
  }

  /** Makes calls, and prints how they ended. The argument, if any, is a rank that gets killed. */
  static final class Rank {
    static void main(String[] args) throws IOException {
      boolean dies = args.length > 0 && args[0].equals(System.getenv("JCCL_RANK"));
      try (Communicator comm = Communicator.connect();
          DeviceStream stream = comm.device().newStream();
          Buffer data = comm.device().allocate(DataType.INT32, 30_000)) {
        try {
          for (int call = 0; call < 100 || args.length > 0; call++) {
            if (dies && call == 10) {
              new ProcessBuilder("sh", "-c", "kill -9 $PPID").start();
            }
            comm.on(stream).allReduce(data, ReduceOp.SUM);
          }
          stream.synchronize();
          IO.println("done");
        } catch (JcclException failure) {
          drain(stream);
          IO.println(failure);
        }
      }
    }

    private static void drain(DeviceStream stream) {
      try {
        stream.synchronize();
      } catch (JcclException _) {
        // It reports the failure too, but only after the stream has passed every call.
      }
    }
  }
}
