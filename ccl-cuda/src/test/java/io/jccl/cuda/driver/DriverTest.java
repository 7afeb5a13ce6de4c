package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.cuda.GpuTest;
import io.jccl.cuda.driver.Allocation.Kind;
import java.lang.foreign.Arena;
import java.util.List;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.Test;

class DriverTest extends GpuTest {
  @Test
  void gpusSayWhoTheyAre() {
    List<Gpu> gpus = Driver.gpus();
    assertThat(gpus).extracting(Gpu::uuid).doesNotHaveDuplicates();
    for (Gpu gpu : gpus) {
      assertThat(gpus.get(gpu.ordinal())).isSameAs(gpu);
      assertThat(gpu.name()).matches("\\p{Print}+");
      assertThat(gpu.pciBusId()).matches("[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\\.\\d");
      assertThat(Driver.describe()).contains(gpu.name());
    }
  }

  @Test
  void scopesAndCallsRestoreTheThreadsContext() {
    long before = Context.currentHandle();
    try (Context other = Driver.gpus().getLast().retainContext();
        Context.Scope _ = other.enter()) {
      try (Context.Scope _ = context.enter()) {
        assertThat(Context.currentHandle()).isEqualTo(context.handle());
      }
      assertThat(stream.isIdle()).isTrue();
      assertThat(Context.currentHandle()).isEqualTo(other.handle());
    }
    assertThat(Context.currentHandle()).isEqualTo(before);
  }

  @Test
  void anAddressLeadsToItsAllocation() {
    long address = device(1000).address();
    Allocation found = Allocation.at(context, address + 999).orElseThrow();

    assertThat(found.kind()).isEqualTo(Kind.DEVICE);
    assertThat(found.gpu()).isEqualTo(context.gpu().ordinal());
    assertThat(found.contains(address, 1000)).isTrue();
    assertThat(found.contains(found.start() + 1, found.byteSize())).isFalse();
    assertThat(found.contains(found.start() - 1, 1)).isFalse();
    assertThat(Allocation.at(context, pinned(8).deviceAddress()).orElseThrow().kind())
        .isEqualTo(Kind.PINNED);
    try (Arena arena = Arena.ofConfined()) {
      assertThat(Allocation.at(context, arena.allocate(8).address())).isEmpty();
    }
  }

  @Test
  void runningOutOfMemoryIsNamedAndIsNotPermanent() {
    assertThatThrownBy(() -> device(1L << 42))
        .isInstanceOfSatisfying(
            DriverException.class, e -> assertThat(e.error()).isEqualTo("CUDA_ERROR_OUT_OF_MEMORY"))
        .hasMessageContainingAll("cuMemAlloc of 4398046511104 bytes on GPU 0", "OUT_OF_MEMORY");
    assertThat(device(0).address()).isNotZero();
    assertThat(context.freeBytes()).isPositive();
  }

  @Test
  void impossibleSizesAreRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> device(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> pinned(1L << 31));
    assertThatIllegalArgumentException().isThrownBy(() -> stream.copy(0, 0, -1));
  }

  @Test
  void whatIsClosedCannotBeUsedButCanBeClosedAgain() {
    DeviceMemory memory = device(8);
    PinnedMemory staging = pinned(8);
    Stream closed = newStream();
    long address = memory.address();
    memory.close();
    staging.close();
    closed.close();

    assertThat(Allocation.at(context, address)).isEmpty();
    assertThatIllegalStateException().isThrownBy(memory::address);
    assertThatIllegalStateException().isThrownBy(() -> staging.segment().get(JAVA_BYTE, 0));
    assertThatIllegalStateException().isThrownBy(closed::isIdle);
  }

  @Test
  void badPtxIsReportedWithTheCompilersWords() {
    String ptx = ".version 6.3\n.target sm_75\n.address_size 64\n.entry k() { frobnicate; }\n";
    assertThatThrownBy(() -> new PtxModule(context, ptx))
        .hasMessageContainingAll("CUDA_ERROR_INVALID_PTX", "frobnicate");
  }

  @Test
  void anApplicationMayTurnJcudasExceptionsOn() {
    JCudaDriver.setExceptionsEnabled(true);
    try {
      whileHeld(stream, () -> assertThat(stream.isIdle()).isFalse());
      assertThatThrownBy(() -> device(1L << 42))
          .isInstanceOf(DriverException.class)
          .hasMessageContaining("CUDA_ERROR_OUT_OF_MEMORY");
    } finally {
      JCudaDriver.setExceptionsEnabled(false);
    }
  }
}
