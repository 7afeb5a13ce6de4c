package io.jccl.runtime.transport.shm;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The cells through which one rank sends to another, and their layout in the sender's pool.
 *
 * <pre>
 * receiver's line   frames released; whether it has detached; whether it can map buffers
 * sender's line     whether it has revoked its zero-copy frames; how it is closing; whether it has
 * cells             a cache line for each frame: stamp, fingerprint, and 48 bytes of payload
 * </pre>
 *
 * <p>A stamp is the frame's number over its length. It is written last, so that a small frame is
 * one cache line, flag and all. The cell of a larger one says where its payload lies.
 */
final class ShmQueue {
  static final int CELLS = 128;
  static final int LINE = 64;
  static final int INLINE_BYTES = LINE - 2 * Long.BYTES;

  // Two lines apart, since processors fetch lines in pairs.
  private static final int RELEASED = 0;
  private static final int DETACHED = RELEASED + Long.BYTES;
  private static final int MAPS_BUFFERS = 2 * LINE;
  private static final int REVOKED = MAPS_BUFFERS + Long.BYTES;
  private static final int SENDER_CLOSED = REVOKED + Long.BYTES;
  private static final int LAST_WORD = SENDER_CLOSED + Long.BYTES;
  private static final int FIRST_CELL = 4 * LINE;

  static final int BYTES = FIRST_CELL + CELLS * LINE;

  /** Stands for a queue that has not been made yet. It never has a frame. */
  static final ShmQueue NONE = new ShmQueue(Arena.global().allocate(BYTES, LINE), 0);

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder())
          .withInvokeExactBehavior();

  private static final int[] CELL_OFFSETS = cellOffsets();

  private final ByteBuffer words;
  private final int offset;

  ShmQueue(MemorySegment pool, int offset) {
    this.words = pool.asSlice(offset, BYTES).asByteBuffer();
    this.offset = offset;
  }

  /** Returns the offset in the pool of a frame's own bytes in its cell. */
  int inline(long frame) {
    return offset + cell(frame) + 2 * Long.BYTES;
  }

  /** Returns one of the words with which a cell says where its payload lies. */
  long descriptor(long frame, int index) {
    return (long) WORD.get(words, cell(frame) + (2 + index) * Long.BYTES);
  }

  void setDescriptor(long frame, int index, long value) {
    WORD.set(words, cell(frame) + (2 + index) * Long.BYTES, value);
  }

  /** Brings a free cell's line to this core, so that the frame that takes it need not. */
  void warm(long frame) {
    WORD.set(words, cell(frame) + Long.BYTES, 0L);
  }

  void publish(long frame, int length, long fingerprint) {
    WORD.set(words, cell(frame) + Long.BYTES, fingerprint);
    WORD.setRelease(words, cell(frame), ((frame + 1) << 32) | Integer.toUnsignedLong(length));
  }

  long stamp(long frame) {
    return (long) WORD.getAcquire(words, cell(frame));
  }

  static boolean isOf(long stamp, long frame) {
    return (int) (stamp >>> 32) == (int) (frame + 1);
  }

  long fingerprint(long frame) {
    return (long) WORD.get(words, cell(frame) + Long.BYTES);
  }

  long released() {
    return (long) WORD.getAcquire(words, RELEASED);
  }

  void setReleased(long frames) {
    WORD.setRelease(words, RELEASED, frames);
  }

  /** Returns whether the receiver will never touch this queue again, or what it points to. */
  boolean isDetached() {
    return isSet(DETACHED);
  }

  void detach() {
    set(DETACHED);
  }

  boolean isSenderClosed() {
    return isSet(SENDER_CLOSED);
  }

  void setSenderClosed() {
    set(SENDER_CLOSED);
  }

  /** Returns what the sender has said as it began to close, or 0. */
  long lastWord() {
    return (long) WORD.getVolatile(words, LAST_WORD);
  }

  void setLastWord(long word) {
    WORD.setVolatile(words, LAST_WORD, word);
  }

  boolean receiverMapsBuffers() {
    return isSet(MAPS_BUFFERS);
  }

  void setReceiverMapsBuffers() {
    set(MAPS_BUFFERS);
  }

  /** Returns whether the sender may have reused its memory before all reads so far were done. */
  boolean isRevoked() {
    VarHandle.acquireFence();
    return isSet(REVOKED);
  }

  void revoke() {
    set(REVOKED);
    VarHandle.fullFence();
  }

  private boolean isSet(int flag) {
    return (long) WORD.getVolatile(words, flag) != 0;
  }

  private void set(int flag) {
    WORD.setVolatile(words, flag, 1L);
  }

  private static int cell(long frame) {
    return CELL_OFFSETS[(int) frame & (CELLS - 1)];
  }

  /**
   * Even lines first and then odd, each in an order without a steady stride. Otherwise the receiver
   * would prefetch the next cells, and so undo {@link #warm}.
   */
  private static int[] cellOffsets() {
    int[] offsets = new int[CELLS];
    for (int index = 0; index < CELLS; index++) {
      int scattered = index * (26 * index + 37); // Odd and even factors make it a permutation.
      offsets[index] = FIRST_CELL + (((2 * scattered) & (CELLS - 1)) | (2 * index / CELLS)) * LINE;
    }
    return offsets;
  }
}
