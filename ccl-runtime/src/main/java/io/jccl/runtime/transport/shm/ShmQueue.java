package io.jccl.runtime.transport.shm;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/**
 * The memory through which one rank sends to another, and its layout.
 *
 * <pre>
 * receiver's line   frames released, and whether it can borrow
 * sender's line     whether it has revoked its loans
 * cells             a cache line for each frame: stamp, fingerprint, and 48 bytes of payload
 * ring              the payloads that do not fit a cell
 * shuttles          no larger than the ring; the sender's half of the pair's {@link PingPongBuffers}
 * </pre>
 *
 * <p>A stamp is the frame's number over its length. It is written last, so that a small frame is
 * one cache line, flag and all.
 */
final class ShmQueue {
  static final int CELLS = 128;
  static final int LINE = 64;
  static final int INLINE_BYTES = LINE - 2 * Long.BYTES;

  /** In a stamp's length: the cell says where in the sender's own memory the payload lies. */
  static final int LOAN = 1 << 31;

  /** In a stamp's length, unless it is a loan's: the payload lies in a shuttle. */
  static final int SHUTTLE = 1 << 30;

  /** In a stamp's length, unless it is a loan's: the payload lies at the start of the ring. */
  static final int NEW_LAP = 1 << 29;

  private static final int LEAST_RING = 16 * 1024;
  private static final int LARGEST_FRAME = 64 * 1024;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder())
          .withInvokeExactBehavior();

  // Two lines apart, since processors fetch lines in pairs.
  private static final int RELEASED = 0;
  private static final int BORROWS = 2 * LINE;
  private static final int REVOKED = BORROWS + Long.BYTES;
  private static final int FIRST_CELL = 4 * LINE;
  private static final int OVERHEAD = 3 * SharedFile.PAGE;

  /**
   * In mid-page. Large blocks from malloc begin 16 bytes into a page, and AMD's string copy is slow
   * when its target lies just past its source, counting within the page.
   */
  private static final int RING = OVERHEAD - SharedFile.PAGE / 2;

  private static final int[] CELL_OFFSETS =
      IntStream.range(0, CELLS).map(ShmQueue::offsetOfCell).toArray();

  private final MemorySegment memory;
  private final ByteBuffer words;
  private final int ringBytes;
  private final int frameBytes;

  ShmQueue(MemorySegment memory) {
    this.memory = memory;
    this.words = memory.asByteBuffer();
    int payloads = (int) memory.byteSize() - OVERHEAD;
    this.ringBytes = Integer.highestOneBit(payloads - 1);
    this.frameBytes = (payloads - ringBytes) / PingPongBuffers.EACH;
  }

  /**
   * Returns the size of each lane on a node of so many ranks: the more lanes, the smaller. A ring
   * is best longer than the receiver's L2 cache, so that a write need not take its line from there.
   */
  static int bytes(int ranks, int total) {
    int ring = Math.max(Integer.highestOneBit(total / Math.max(1, ranks - 1)) / 2, LEAST_RING);
    return OVERHEAD + ring + Math.min(ring, PingPongBuffers.EACH * LARGEST_FRAME);
  }

  MemorySegment memory() {
    return memory;
  }

  int ringBytes() {
    return ringBytes;
  }

  /** Returns the offset of a frame's own bytes in its cell. */
  static int inline(long frame) {
    return cell(frame) + 2 * Long.BYTES;
  }

  /**
   * Returns where, counting from the ring's first lap, the payload after a position starts.
   *
   * @param lapBytes how much of the ring to use; the rest is skipped
   */
  long place(long position, int bytes, int lapBytes) {
    int used = (int) (position & (ringBytes - 1));
    return used + bytes <= lapBytes ? position : position - used + ringBytes;
  }

  boolean startsLap(long position) {
    return (position & (ringBytes - 1)) == 0;
  }

  /** Returns the position after a payload. */
  static long after(long start, int bytes) {
    return start + ((bytes + LINE - 1) & -LINE);
  }

  /** Returns the most that a frame can hold, which is also the size of a shuttle. */
  int frameBytes() {
    return frameBytes;
  }

  int buffer(int index) {
    return RING + ringBytes + index * frameBytes();
  }

  int offsetOf(long position) {
    return RING + (int) (position & (ringBytes - 1));
  }

  /** Brings a free cell's line to this core, so that the frame that takes it need not. */
  void warm(long frame) {
    setWord(cell(frame) + Long.BYTES, 0);
  }

  void publish(long frame, int length, long fingerprint) {
    setWord(cell(frame) + Long.BYTES, fingerprint);
    WORD.setRelease(words, cell(frame), ((frame + 1) << 32) | Integer.toUnsignedLong(length));
  }

  long stamp(long frame) {
    return (long) WORD.getAcquire(words, cell(frame));
  }

  static boolean isOf(long stamp, long frame) {
    return (int) (stamp >>> 32) == (int) (frame + 1);
  }

  long fingerprint(long frame) {
    return word(cell(frame) + Long.BYTES);
  }

  long released() {
    return (long) WORD.getAcquire(words, RELEASED);
  }

  void setReleased(long frames) {
    WORD.setRelease(words, RELEASED, frames);
  }

  boolean receiverBorrows() {
    return word(BORROWS) != 0;
  }

  void setReceiverBorrows() {
    setWord(BORROWS, 1);
  }

  /** Returns whether the sender may have reused its memory before all reads so far were done. */
  boolean isRevoked() {
    VarHandle.acquireFence();
    return (long) WORD.getVolatile(words, REVOKED) != 0;
  }

  void revoke() {
    WORD.setVolatile(words, REVOKED, 1L);
    VarHandle.fullFence();
  }

  long word(int offset) {
    return (long) WORD.get(words, offset);
  }

  void setWord(int offset, long value) {
    WORD.set(words, offset, value);
  }

  private static int cell(long frame) {
    return CELL_OFFSETS[(int) frame & (CELLS - 1)];
  }

  /**
   * Even lines first and then odd, each in an order without a steady stride. Otherwise the receiver
   * would prefetch the next cells, and so undo {@link #warm}.
   */
  private static int offsetOfCell(int index) {
    int scattered = index * (26 * index + 37); // Odd and even factors make it a permutation.
    return FIRST_CELL + (((2 * scattered) & (CELLS - 1)) | (2 * index / CELLS)) * LINE;
  }
}
