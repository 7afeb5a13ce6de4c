package io.jccl.runtime.transport.shm;

import io.jccl.runtime.kernel.Kernels;
import io.jccl.spi.Link;
import io.jccl.spi.LinkBrokenException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A lane each way between two ranks of a node. Besides frames that it copies, it carries loans:
 * frames whose payload the receiver reads where it lies, in the sender's {@link SharedBuffers}.
 */
public final class ShmLink implements Link {
  /** The most that one loan can cover. */
  public static final int LONGEST_LOAN = 1 << 30;

  /** The most that a frame on a short lap holds. */
  public static final int SHORT_LAP_FRAME = 32 * 1024;

  /** Takes little of any cache from the data. */
  private static final int SHORT_LAP = 4 * SHORT_LAP_FRAME;

  /** In place of a shuttle's number. */
  private static final int NO_SHUTTLE = -1;

  /** Where a stamp's length has the number of its shuttle, above any frame's bytes. */
  private static final int SHUTTLE_SHIFT = 24;

  private static final int LEAST_PIECE = 16 * 1024;

  /** So many frames in a row, with none the other way, are taken for a stream. */
  private static final int LEAST_STREAM = 4;

  /** A stream's cells are fetched so many at once, so that their cache misses overlap. */
  private static final int CELLS_AT_ONCE = 8;

  private final int peer;
  private final ShmQueue out;
  private final ShmQueue in;
  private final PeerMappings borrowed;
  private final PingPongBuffers pingPong;

  /** By cell, the ring position from which its frame and all later ones lie. */
  private final long[] positions = new long[ShmQueue.CELLS];

  private long sent;
  private long sentAtLastRelease;
  private long knownReleased;
  private long sendPosition;
  private long claimedEnd;
  private int claimedLength;
  private int claimedBuffer = NO_SHUTTLE;

  private long received;
  private long receivedAtLastSend;
  private long receivePosition;
  private long peekedEnd;
  private int peekedLength;
  private int peekedBuffer = NO_SHUTTLE;

  @SuppressWarnings("UnusedVariable") // The JIT drops a read whose value goes nowhere.
  private long fetched;

  private MemorySegment loan = MemorySegment.NULL;

  ShmLink(int peer, ShmQueue out, ShmQueue in, PeerMappings borrowed) {
    this.peer = peer;
    this.out = out;
    this.in = in;
    this.borrowed = borrowed;
    this.pingPong = new PingPongBuffers(out, in);
  }

  /** Returns a link from a rank to itself, in private memory. */
  public static ShmLink loopback(int rank) {
    var lane = new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, 128 * 1024), ShmQueue.LINE));
    return new ShmLink(rank, lane, lane, new PeerMappings(0));
  }

  @Override
  public int maxPayload() {
    return out.frameBytes();
  }

  /**
   * Returns the size of the frames for a message that goes one way only. The receiver has nothing
   * else to do, and reads the first while the next are written.
   */
  public int pieceOf(long bytes) {
    return (int) Math.min(Math.max(LEAST_PIECE, (bytes / 8) & -ShmQueue.LINE), maxPayload());
  }

  @Override
  public long claim(int bytes) {
    return bytes <= ShmQueue.INLINE_BYTES
        ? claimCell(bytes)
        : claimBeyondCell(bytes, out.ringBytes());
  }

  /** Does {@link #claim}, but keeps to the start of the ring. */
  public long claimOnShortLap(int bytes) {
    int lapBytes = Math.min(SHORT_LAP, out.ringBytes());
    return bytes <= ShmQueue.INLINE_BYTES ? claimCell(bytes) : claimBeyondCell(bytes, lapBytes);
  }

  private long claimCell(int bytes) {
    if (sent - knownReleased >= ShmQueue.CELLS && !hasReleased(sent - ShmQueue.CELLS + 1)) {
      return NOT_READY;
    }
    claimedLength = bytes;
    claimedEnd = sendPosition;
    claimedBuffer = NO_SHUTTLE;
    return ShmQueue.inline(sent);
  }

  private long claimBeyondCell(int bytes, int lapBytes) {
    boolean inRing = !pingPong.holdsAny();
    long start = inRing ? out.place(sendPosition, bytes, lapBytes) : sendPosition;
    long end = inRing ? ShmQueue.after(start, bytes) : start;
    if (!hasRoomUpTo(end)) {
      knownReleased = out.released();
      if (!hasRoomUpTo(end)) {
        return NOT_READY;
      }
    }
    claimedEnd = end;
    if (inRing) {
      claimedBuffer = NO_SHUTTLE;
      claimedLength = out.startsLap(start) ? ShmQueue.NEW_LAP | bytes : bytes;
      return out.offsetOf(start);
    }
    claimedBuffer = pingPong.next();
    claimedLength =
        ShmQueue.SHUTTLE | (PingPongBuffers.mirror(claimedBuffer) << SHUTTLE_SHIFT) | bytes;
    return pingPong.offset(claimedBuffer);
  }

  @Override
  public MemorySegment outbox() {
    return claimedBuffer == NO_SHUTTLE ? out.memory() : pingPong.memory(claimedBuffer);
  }

  @Override
  public void commit(long fingerprint) {
    publish(claimedLength, fingerprint);
  }

  /** Sends a frame that is ready, if there is room. */
  public boolean send(MemorySegment payload, long fingerprint) {
    int bytes = (int) payload.byteSize();
    long at = claim(bytes);
    if (at == NOT_READY) {
      return false;
    }
    Kernels.copy(outbox(), at, payload, 0, bytes);
    commit(fingerprint);
    return true;
  }

  /** Returns whether the peer can map this rank's shared buffers. */
  public boolean takesLoans() {
    return out.receiverBorrows();
  }

  /**
   * Sends a frame by reference, if there is room. The memory must stay as it is until {@link
   * #isDrained} or {@link #revokeLoans}.
   */
  public boolean lend(SharedBuffers.Region region, long address, int bytes, long fingerprint) {
    int cell = (int) claim(0);
    if (cell == NOT_READY) {
      return false;
    }
    out.setWord(cell, region.nonce());
    out.setWord(cell + Long.BYTES, region.descriptor());
    out.setWord(cell + 2 * Long.BYTES, region.offsetInFile(address));
    publish(ShmQueue.LOAN | bytes, fingerprint);
    return true;
  }

  /** Returns whether the peer has released every frame. */
  public boolean isDrained() {
    return hasReleased(sent);
  }

  public long framesSent() {
    return sent;
  }

  /** Returns whether the peer has released so many frames. */
  public boolean hasReleased(long frames) {
    knownReleased = out.released();
    return knownReleased >= frames;
  }

  /** Makes sure that the peer accepts no loan that it has not finished reading. */
  void revokeLoans() {
    out.revoke();
  }

  @Override
  public boolean hasFrame() {
    return ShmQueue.isOf(in.stamp(received), received);
  }

  @Override
  public long peek() {
    long stamp = in.stamp(received);
    if (!ShmQueue.isOf(stamp, received)) {
      return NOT_READY;
    }
    int length = (int) stamp;
    peekedLength = length;
    if (length >= ShmQueue.SHUTTLE) {
      peekedBuffer = (length >> SHUTTLE_SHIFT) & PingPongBuffers.MASK;
      peekedLength = length & ((1 << SHUTTLE_SHIFT) - 1);
      return pingPong.offset(peekedBuffer);
    }
    if (length > ShmQueue.INLINE_BYTES) {
      long start = length >= ShmQueue.NEW_LAP ? 0 : receivePosition;
      peekedLength = length & ~ShmQueue.NEW_LAP;
      peekedEnd = ShmQueue.after(start, peekedLength);
      return in.offsetOf(start);
    }
    return length >= 0 ? ShmQueue.inline(received) : borrow(ShmQueue.inline(received));
  }

  @Override
  public MemorySegment inbox() {
    if (peekedLength >= 0) {
      return peekedBuffer == NO_SHUTTLE ? in.memory() : pingPong.memory(peekedBuffer);
    }
    return loan;
  }

  @Override
  public int length() {
    return peekedLength & ~ShmQueue.LOAN;
  }

  @Override
  public long fingerprint() {
    return in.fingerprint(received);
  }

  @Override
  public void release() {
    if (peekedLength < 0 && in.isRevoked()) {
      throw new LinkBrokenException(peer, "it took back a shared buffer that was being read", null);
    }
    if (peekedBuffer != NO_SHUTTLE) {
      pingPong.keep(peekedBuffer);
      peekedBuffer = NO_SHUTTLE;
    }
    receivePosition = peekedEnd;
    in.setReleased(++received);
    sentAtLastRelease = sent;
    if (received - receivedAtLastSend >= LEAST_STREAM && startsBatch(received)) {
      fetchNextCells();
    }
  }

  PeerMappings borrowed() {
    return borrowed;
  }

  private void publish(int length, long fingerprint) {
    out.publish(sent, length, fingerprint);
    if (claimedBuffer != NO_SHUTTLE) {
      pingPong.sendNext();
    }
    positions[(int) sent & (ShmQueue.CELLS - 1)] = sendPosition;
    sendPosition = claimedEnd;
    sent++;
    receivedAtLastSend = received;
    if (sent - sentAtLastRelease < LEAST_STREAM) {
      warmIfFree(sent + 1);
    } else if (startsBatch(sent)) {
      warmNextCells();
    }
  }

  /** Skips those that a receiver on our heels is about to fetch. */
  private void warmNextCells() {
    for (int i = 0; i < CELLS_AT_ONCE; i++) {
      warmIfFree(sent + CELLS_AT_ONCE + i);
    }
  }

  private void warmIfFree(long frame) {
    if (frame - knownReleased < ShmQueue.CELLS) {
      out.warm(frame);
    }
  }

  private void fetchNextCells() {
    for (int i = 0; i < CELLS_AT_ONCE; i++) {
      fetched += in.stamp(received + i);
    }
  }

  private static boolean startsBatch(long frame) {
    return (frame & (CELLS_AT_ONCE - 1)) == 0;
  }

  private boolean hasRoomUpTo(long end) {
    long unreleased = sent - knownReleased;
    return unreleased == 0
        || (unreleased < ShmQueue.CELLS
            && end - positions[(int) knownReleased & (ShmQueue.CELLS - 1)] <= out.ringBytes());
  }

  private long borrow(int cell) {
    try {
      loan = borrowed.select(in.word(cell), (int) in.word(cell + Long.BYTES));
    } catch (IOException e) {
      throw new LinkBrokenException(peer, "its shared buffer cannot be mapped: " + e, e);
    }
    return in.word(cell + 2 * Long.BYTES);
  }
}
