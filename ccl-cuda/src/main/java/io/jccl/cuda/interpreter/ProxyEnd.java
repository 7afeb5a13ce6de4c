package io.jccl.cuda.interpreter;

import static io.jccl.algorithms.schedule.Stage.SLOTS;
import static io.jccl.cuda.interpreter.FifoLayout.CONTROL_BYTES;
import static io.jccl.cuda.interpreter.FifoLayout.FREED;
import static io.jccl.cuda.interpreter.FifoLayout.HEADER_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The host's end of a FIFO in pinned memory, with the protocol of fifo.cuh. */
final class ProxyEnd {
  private static final VarHandle WORD = JAVA_LONG.varHandle();
  private static final long LOW_HALF = 0xffff_ffffL;
  private static final int LENGTH = 16;

  private final MemorySegment control;
  private final MemorySegment small;
  private final MemorySegment bulk;

  ProxyEnd(ProxyFifos fifos, FifoEnd end) {
    FifoLayout layout = fifos.layout();
    this.control = fifos.onHost(end.headers(), CONTROL_BYTES);
    this.small = fifos.onHost(end.small(), (long) SLOTS * layout.smallSlotBytes());
    this.bulk =
        fifos.gpuDirect() == null
            ? fifos.onHost(end.bulk(), (long) SLOTS * layout.slotBytes())
            : MemorySegment.NULL;
  }

  /** Returns whether the kernel has sent a message. Its data and length can then be read. */
  boolean hasHeader(long message) {
    return word(message, 0) >>> Integer.SIZE == stampOf(message)
        && word(message, Long.BYTES) >>> Integer.SIZE == stampOf(message);
  }

  long fingerprint(long message) {
    return (word(message, 0) & LOW_HALF) | word(message, Long.BYTES) << Integer.SIZE;
  }

  int length(long message) {
    return (int) word(message, LENGTH);
  }

  boolean isSmall(long message) {
    return word(message, LENGTH) >>> Integer.SIZE != 0;
  }

  /** Hands the kernel a message whose data is in its slot. */
  void setHeader(long message, long fingerprint) {
    // Copies may use non-temporal stores, which a release alone does not order.
    VarHandle.fullFence();
    long stamp = stampOf(message) << Integer.SIZE;
    WORD.setRelease(control, headerOf(message), stamp | (fingerprint & LOW_HALF));
    WORD.setRelease(control, headerOf(message) + Long.BYTES, stamp | fingerprint >>> Integer.SIZE);
  }

  /** Returns the slots of one kind, which are empty if they lie on the GPU. */
  MemorySegment slots(boolean isSmall) {
    return isSmall ? small : bulk;
  }

  long slotOffset(long message, boolean isSmall) {
    return message % SLOTS * (slots(isSmall).byteSize() / SLOTS);
  }

  long freed() {
    return (long) WORD.getAcquire(control, (long) FREED);
  }

  void setFreed(long messages) {
    WORD.setRelease(control, (long) FREED, messages);
  }

  private long word(long message, int offset) {
    return (long) WORD.getAcquire(control, headerOf(message) + offset);
  }

  private static long headerOf(long message) {
    return message % SLOTS * HEADER_BYTES;
  }

  private static long stampOf(long message) {
    return (message & Integer.MAX_VALUE) + 1;
  }
}
