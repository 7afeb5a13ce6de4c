package io.jccl.tests.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;

import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** One thread drives the ranks of both of the emulator's GPUs. */
@Tag("gpu")
@Tag("emulator")
@Timeout(value = 100, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OneThreadTest {
  private static final int HALF = 20_000;

  @Test
  void itIssuesCallsGroupsAndMessagesRankByRank() {
    List<OnGpu> gpus =
        Communicator.connectGpus(2).stream()
            .map(
                comm ->
                    new OnGpu(
                        comm,
                        comm.device().newStream(),
                        comm.device().allocate(DataType.INT32, 2 * HALF)))
            .toList();
    assertThat(gpus).extracting(gpu -> gpu.comm().device().ordinal()).containsExactly(0, 1);
    gpus.forEach(gpu -> gpu.fill(gpu.comm().rank() + 1));

    for (OnGpu gpu : gpus) {
      int other = 1 - gpu.comm().rank();
      gpu.calls()
          .sendReceive(gpu.data().slice(0, HALF), other, gpu.data().slice(HALF, HALF), other, 0);
      gpu.calls()
          .callGroup()
          .broadcast(gpu.data().slice(0, HALF), 1)
          .broadcast(gpu.data().slice(HALF, HALF), 0)
          .run();
      gpu.calls().allReduce(gpu.data(), ReduceOp.SUM);
    }

    gpus.forEach(gpu -> assertThat(gpu.values()).containsOnly(4));
    gpus.forEach(gpu -> gpu.comm().close());
  }

  @Test
  void aGpuThatIsNotThereIsNamed() {
    assertThatRuntimeException()
        .isThrownBy(() -> Communicator.connectGpus(3))
        .withMessageContaining("JCCL_CUDA_DEVICE");
  }
}
