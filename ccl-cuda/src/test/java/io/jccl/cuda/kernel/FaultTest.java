package io.jccl.cuda.kernel;

import static io.jccl.spi.BuiltInOp.SUM;
import static io.jccl.spi.BuiltInType.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.cuda.Emulator;
import io.jccl.cuda.GpuTest;
import io.jccl.cuda.driver.Allocation;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.Stream;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Faults stick, so they happen on the second GPU, whose context is destroyed after each test. */
@Tag("emulator")
class FaultTest extends GpuTest {
  private Context second;
  private Stream secondStream;
  private ReduceLauncher reducer;
  private long data;

  @BeforeEach
  void openSecondGpu() {
    second = Driver.gpus().get(1).retainContext();
    secondStream = Stream.create(second);
    reducer = ReduceLauncher.open(second);
    data = new DeviceMemory(second, 400).address();
  }

  @AfterEach
  void destroySecondContext() {
    Emulator.inject("");
    // Its module keeps the context alive. After a fault, closing throws and still releases it.
    DriverException.ignoring(reducer::close);
    second.close();
  }

  @Test
  void aRefusedLaunchIsNamedAndIsNotPermanent() {
    Emulator.inject("cuLaunchKernel:CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:2");
    reducer.enqueue(secondStream, doubling(data, 100));
    assertThatThrownBy(() -> reducer.enqueue(secondStream, doubling(data, 100)))
        .isInstanceOf(DriverException.class)
        .hasMessageContaining(
            "cuLaunchKernel of reduce_int32 failed with CUDA_ERROR_LAUNCH_OUT_OF");
    reducer.enqueue(secondStream, doubling(data, 100));
    drain(secondStream);
  }

  @Test
  void aKernelsFaultIsReportedLaterAndForGood() {
    Emulator.inject("kernel:CUDA_ERROR_LAUNCH_FAILED:1");
    assertFaults(doubling(data, 100), "CUDA_ERROR_LAUNCH_FAILED");
    assertThatThrownBy(second::freeBytes).hasMessageContaining("CUDA_ERROR_LAUNCH_FAILED");
    assertThatThrownBy(reducer::close)
        .hasStackTraceContaining("cuModuleUnload failed with CUDA_ERROR_LAUNCH_FAILED");
    assertThat(stream.isIdle()).isTrue();
  }

  @Test
  void oneElementTooManyIsCaught() {
    assertFaults(doubling(data, 101), "CUDA_ERROR_ILLEGAL_ADDRESS");
  }

  @Test
  void anotherGpusMemoryIsToldApartAndOutOfReach() {
    long foreign = device(400).address();
    assertThat(Allocation.at(second, foreign).orElseThrow().gpu()).isZero();
    assertThat(Allocation.at(context, data).orElseThrow().gpu()).isOne();
    assertFaults(doubling(foreign, 100), "CUDA_ERROR_ILLEGAL_ADDRESS");
  }

  @Test
  void anotherGpusStreamIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> reducer.enqueue(stream, doubling(data, 100)))
        .withMessage("The stream is on GPU 0, but the kernels are on GPU 1.");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Stream.wrap(second, stream.handle()))
        .withMessageContaining("not in the primary context of GPU 1");
  }

  @Test
  void aReducerThatCannotBeMadeLeaksNoMemory() {
    long before = second.freeBytes();
    Emulator.inject("cuEventCreate:CUDA_ERROR_OUT_OF_MEMORY");
    assertThatThrownBy(() -> ReduceLauncher.open(second))
        .hasMessageContaining("CUDA_ERROR_OUT_OF_MEMORY");
    assertThat(second.freeBytes()).isEqualTo(before);
  }

  @Test
  void aCublasThatFailsItsWarmUpIsLeftOut() {
    assertThat(reducer.usesCublas()).isTrue();
    long before = second.freeBytes();
    Emulator.inject("cuLaunchKernel:CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:3");
    try (ReduceLauncher another = ReduceLauncher.open(second)) {
      assertThat(another.usesCublas()).isFalse();
    }
    assertThat(second.freeBytes()).isEqualTo(before);
  }

  private void assertFaults(Reduction reduction, String error) {
    reducer.enqueue(secondStream, reduction);
    assertThatThrownBy(() -> drain(secondStream))
        .hasMessageContaining("cuStreamQuery failed with " + error);
  }

  private static Reduction doubling(long address, long count) {
    Operand operand = Operand.plain(address);
    return new Reduction(INT32, SUM, operand, List.of(operand, operand), count, Finish.NONE);
  }
}
