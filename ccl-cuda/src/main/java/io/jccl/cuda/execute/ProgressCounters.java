package io.jccl.cuda.execute;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Stream;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Two counters in pinned memory, which the host reads and writes without a call of the driver.
 *
 * <p>The GPU raises <i>packed</i> for each outgoing message, and once more when it is through with
 * a batch. The host raises <i>arrived</i> for each incoming message, and once more when all of the
 * batch's messages, outgoing ones too, are done. Both wrap around.
 */
final class ProgressCounters {
  static final int BYTES = 256;

  private static final long PACKED = 0;
  private static final long ARRIVED = BYTES / 2;
  private static final VarHandle WORD = JAVA_INT.varHandle();

  private final MemorySegment words;
  private final long deviceAddress;

  ProgressCounters(PinnedMemory memory) {
    this.words = memory.segment().fill((byte) 0);
    this.deviceAddress = memory.deviceAddress();
  }

  int packed() {
    return (int) WORD.getAcquire(words, PACKED);
  }

  void setArrived(int count) {
    // Copies may use non-temporal stores, which a release alone does not order.
    VarHandle.fullFence();
    WORD.setVolatile(words, ARRIVED, count);
  }

  void enqueuePacked(Stream stream, int count) {
    stream.writeValue(deviceAddress + PACKED, count);
  }

  void enqueueGate(Stream stream, int arrived) {
    stream.waitValue(deviceAddress + ARRIVED, arrived);
  }
}
