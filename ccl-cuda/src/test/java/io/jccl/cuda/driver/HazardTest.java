package io.jccl.cuda.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.cuda.GpuTest;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The emulator has the hazards of a real driver, on which the other tests rely. */
@Tag("emulator")
class HazardTest extends GpuTest {
  @Test
  void freeingWaitsForEveryStream() throws Exception {
    assertBlocksWhileHeld(device(8)::close);
    assertBlocksWhileHeld(pinned(8)::close);
  }

  @Test
  void loadingCodeWaitsForEveryStream() throws Exception {
    assertBlocksWhileHeld(
        () -> resources.add(new PtxModule(context, ".entry k() { ret; }"), PtxModule::close));
  }

  @Test
  void aFreeThatWaitsKeepsOtherThreadsOut() throws Exception {
    FutureTask<Void> free = new FutureTask<>(device(8)::close, null);
    FutureTask<Long> other = new FutureTask<>(context::freeBytes);
    whileHeld(
        stream,
        () -> {
          Thread.ofPlatform().daemon().start(free);
          assertThatThrownBy(() -> free.get(500, TimeUnit.MILLISECONDS))
              .isInstanceOf(TimeoutException.class);
          Thread.ofPlatform().daemon().start(other);
          assertThatThrownBy(() -> other.get(200, TimeUnit.MILLISECONDS))
              .isInstanceOf(TimeoutException.class);
        });
    assertThat(other.get(60, TimeUnit.SECONDS)).isPositive();
  }

  @Test
  void aCaptureForbidsWaitingForItsStreamOrItsEvents() {
    try (Event event = Event.create(context)) {
      assertThatThrownBy(() -> Graph.capture(stream, stream::synchronize))
          .hasMessageContaining("CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
      Runnable query =
          () -> {
            stream.record(event);
            event.isDone();
          };
      assertThatThrownBy(() -> Graph.capture(stream, query))
          .hasMessageContaining("CUDA_ERROR_CAPTURED_EVENT");
      Runnable swallowed = () -> DriverException.ignoring(stream::synchronize);
      assertThatThrownBy(() -> Graph.capture(stream, swallowed))
          .hasMessageContaining("CUDA_ERROR_STREAM_CAPTURE_INVALIDATED");
    }
  }

  @Test
  void aCaptureMustJoinTheStreamsThatItForks() {
    Stream side = newStream();
    long word = device(4).address();
    try (Event event = Event.create(context)) {
      Runnable fork =
          () -> {
            stream.record(event);
            side.waitFor(event);
            side.fill(word, (byte) 0, 4);
          };
      assertThatThrownBy(() -> Graph.capture(stream, fork))
          .hasMessageContaining("CUDA_ERROR_STREAM_CAPTURE_UNJOINED");
    }
  }

  @Test
  void aCopyFromHostToHostWaitsForItsStream() throws Exception {
    long words = pinned(8).deviceAddress();
    assertBlocksWhileHeld(() -> stream.copy(words + 4, words, 4));
  }

  @Test
  void aQueueFillsUp() throws Exception {
    long word = pinned(4).deviceAddress();
    assertBlocksWhileHeld(
        () -> {
          for (int i = 0; i < 1100; i++) {
            stream.writeValue(word, i);
          }
        });
    drain(stream);
  }

  @Test
  void aCallNeedsACurrentContext() {
    assertThat(JCudaDriver.cuMemAlloc(new CUdeviceptr(), 8))
        .isEqualTo(CUresult.CUDA_ERROR_INVALID_CONTEXT);
  }

  @Test
  void aCopyStaysWithinItsAllocations() {
    assertThatThrownBy(() -> stream.copy(device(8).address(), device(9).address(), 9))
        .hasMessageContaining("cuMemcpyAsync failed with CUDA_ERROR_INVALID_VALUE");
  }

  private void assertBlocksWhileHeld(Runnable call) throws Exception {
    FutureTask<Void> task = new FutureTask<>(call, null);
    whileHeld(
        stream,
        () -> {
          Thread.ofPlatform().daemon().start(task);
          assertThatThrownBy(() -> task.get(200, TimeUnit.MILLISECONDS))
              .isInstanceOf(TimeoutException.class);
        });
    task.get(60, TimeUnit.SECONDS);
  }
}
