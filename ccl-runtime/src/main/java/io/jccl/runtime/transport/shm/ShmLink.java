package io.jccl.runtime.transport.shm;

import static java.util.Objects.requireNonNull;

import io.jccl.spi.Link;
import io.jccl.spi.LinkBrokenException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * A queue each way between two ranks of a node, for one channel. Each is made with its first frame.
 * A payload that does not fit its cell lies in a ping-pong buffer, in the sender's ring or, with no
 * copy, in the sender's {@link SharedBuffers}. The ring starts small, and only the sender knows its
 * size.
 */
final class ShmLink implements Link {
  // Flags in a stamp's length.
  private static final int ZERO_COPY = 1 << 31;
  private static final int PING_PONG = 1 << 30;

  private static final int LONGEST_ZERO_COPY = 1 << 29;
  private static final int LEAST_RING = 512;

  /** Holds {@link #LEAST_QUEUE} small frames wherever they start. */
  static final int SMALL_RING = 4 * SMALL_FRAME;

  /** The bulk ring comes with a message beyond the small one, or after so much traffic. */
  private static final int BUSY_BYTES = 256 * 1024;

  private static final int LARGEST_FRAME = 64 * 1024;
  private static final int LEAST_PIECE = 16 * 1024;

  /** So many frames in a row, with none the other way, are taken for a stream. */
  private static final int LEAST_STREAM = 4;

  /** A stream's cells are fetched so many at once, so that their cache misses overlap. */
  private static final int CELLS_AT_ONCE = 8;

  private final int peer;
  private final long channel;
  private final Neighbour neighbour;
  private final SharedBuffers buffers;
  private final MemorySegment ours;
  private final MemorySegment theirs;
  private final int bulkBytes;
  private final PingPongBuffers pingPong = new PingPongBuffers();
  private final List<QueuePool.Block> blocks = new ArrayList<>();

  /** By cell, the ring position from which its frame and all later ones lie. */
  private final long[] positions = new long[ShmQueue.CELLS];

  private ShmQueue out = ShmQueue.NONE;
  private long sent;
  private long sentAtLastRelease;

  /** Until there is a queue, it seems full. */
  private long knownReleased = -ShmQueue.CELLS;

  private int ringOffset;
  private int ringBytes;
  private long ringStart;
  private int frameBytes = SMALL_FRAME;
  private long bulkDueAt = BUSY_BYTES;
  private boolean bulkWasTried;
  private long sendPosition;
  private long claimedStart;
  private long claimedEnd;
  private int claimedLength;
  private boolean claimedTheirs;

  private ShmQueue in = ShmQueue.NONE;
  private long heardBefore = -1;
  private long received;
  private long receivedAtLastSend;
  private int peekedLength;
  private int peekedBuffer;
  private boolean peekedOurs;
  private MemorySegment peekedFile = MemorySegment.NULL;

  @SuppressWarnings("UnusedVariable") // The JIT drops a read whose value goes nowhere.
  private long fetched;

  /** Takes the length of the bulk ring, which is a power of two and the same at both ends. */
  ShmLink(int peer, long channel, Neighbour neighbour, SharedBuffers buffers, int bulkBytes) {
    this.peer = peer;
    this.channel = channel;
    this.neighbour = neighbour;
    this.buffers = buffers;
    this.ours = neighbour.pool().memory();
    this.theirs = neighbour.theirs();
    this.bulkBytes = bulkBytes;
    neighbour.expect(channel);
  }

  @Override
  public int maxPayload() {
    return payloadFor(Long.MAX_VALUE);
  }

  @Override
  public int payloadFor(long messageBytes) {
    if (!bulkWasTried && messageBytes > SMALL_RING) {
      addBulkRing();
    }
    return frameBytes;
  }

  @Override
  public int oneWayPayloadFor(long messageBytes) {
    long piece = Math.max(LEAST_PIECE, (messageBytes / 8) & -ShmQueue.LINE);
    return (int) Math.min(piece, payloadFor(messageBytes));
  }

  @Override
  public boolean isSharedMemory() {
    return true;
  }

  @Override
  public boolean open(boolean forSending) {
    if (forSending) {
      return out != ShmQueue.NONE || findFreeCell();
    }
    if (in == ShmQueue.NONE) {
      var _ = attach();
    }
    return in != ShmQueue.NONE;
  }

  @Override
  public long claim(int bytes) {
    return bytes <= ShmQueue.INLINE_BYTES ? claimCell(bytes) : claimBeyondCell(bytes, bulkBytes);
  }

  @Override
  public long claimInShortWindow(int bytes) {
    return bytes <= ShmQueue.INLINE_BYTES ? claimCell(bytes) : claimBeyondCell(bytes, SHORT_WINDOW);
  }

  private long claimCell(int bytes) {
    if (sent - knownReleased >= ShmQueue.CELLS && !findFreeCell()) {
      return NOT_READY;
    }
    claimedLength = bytes;
    claimedStart = sendPosition;
    claimedEnd = sendPosition;
    claimedTheirs = false;
    return out.inline(sent);
  }

  private long claimBeyondCell(int bytes, int windowBytes) {
    if (claimCell(bytes) == NOT_READY) {
      return NOT_READY;
    }
    if (sendPosition >= bulkDueAt) {
      addBulkRing();
    }
    if (pingPong.holdsAny()) {
      int buffer = pingPong.top();
      claimedLength = PING_PONG | bytes;
      claimedTheirs = buffer < 0;
      out.setDescriptor(sent, 0, ~buffer);
      return claimedTheirs ? ~buffer : buffer;
    }
    if (!fitsRing(bytes, windowBytes) && !makeRoom(bytes, windowBytes)) {
      return NOT_READY;
    }
    int offset = ringOffset + (int) (claimedStart & (ringBytes - 1));
    out.setDescriptor(sent, 0, offset);
    return offset;
  }

  @Override
  public MemorySegment outbox() {
    return claimedTheirs ? theirs : ours;
  }

  @Override
  public void commit(long fingerprint) {
    out.publish(sent, claimedLength, fingerprint);
    if (claimedLength >= PING_PONG) {
      pingPong.pop();
    }
    positions[(int) sent & (ShmQueue.CELLS - 1)] = claimedStart;
    sendPosition = claimedEnd;
    sent++;
    receivedAtLastSend = received;
    if (sent - sentAtLastRelease < LEAST_STREAM) {
      warmIfFree(sent + 1);
    } else if (startsBatch(sent)) {
      warmNextCells();
    }
  }

  @Override
  public int zeroCopyBytes(MemorySegment memory, long bytes) {
    boolean isMapped = buffers.regionOf(memory) != null && neighbour.mapsOurBuffers();
    return isMapped ? (int) Math.min(bytes, LONGEST_ZERO_COPY) : 0;
  }

  @Override
  public long sendZeroCopy(MemorySegment memory, long offset, int bytes, long fingerprint) {
    SharedBuffers.Region region = requireNonNull(buffers.regionOf(memory));
    if (claimCell(ZERO_COPY | bytes) == NOT_READY) {
      return NOT_READY;
    }
    out.setDescriptor(sent, 0, region.file().nonce());
    out.setDescriptor(sent, 1, region.file().descriptor());
    out.setDescriptor(sent, 2, region.offset() + memory.address() - region.address() + offset);
    commit(fingerprint);
    return sent - 1;
  }

  @Override
  public boolean isReleased(long frame) {
    knownReleased = out.released();
    return knownReleased > frame;
  }

  @Override
  public boolean hasFrame() {
    return ShmQueue.isOf(in.stamp(received), received) || (in == ShmQueue.NONE && attach());
  }

  @Override
  public long peek() {
    if (!hasFrame()) {
      return NOT_READY;
    }
    peekedLength = (int) in.stamp(received);
    peekedOurs = false;
    if (peekedLength <= ShmQueue.INLINE_BYTES) {
      return peekedLength >= 0 ? in.inline(received) : mapPayload();
    }
    peekedBuffer = (int) in.descriptor(received, 0);
    if (peekedLength < PING_PONG) {
      return peekedBuffer;
    }
    peekedOurs = peekedBuffer >= 0;
    return peekedOurs ? peekedBuffer : ~peekedBuffer;
  }

  @Override
  public MemorySegment inbox() {
    return peekedLength < 0 ? peekedFile : peekedOurs ? ours : theirs;
  }

  @Override
  public int length() {
    return peekedLength & (PING_PONG - 1);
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
    if (peekedLength >= PING_PONG) {
      pingPong.push(peekedBuffer);
    }
    in.setReleased(++received);
    sentAtLastRelease = sent;
    if (received - receivedAtLastSend >= LEAST_STREAM && startsBatch(received)) {
      fetchNextCells();
    }
  }

  /** Makes sure that the peer accepts no zero-copy frame that it has not finished reading. */
  void revoke() {
    if (out != ShmQueue.NONE) {
      out.revoke();
    }
  }

  /** Shows the peer a word other than 0, and returns whether the peer shows the same. */
  boolean exchangeLastWord(long word) {
    if (!open(true)) {
      return false;
    }
    out.setLastWord(word);
    return open(false) && in.lastWord() == word;
  }

  /** Gives the memory back. The link must not be used again. */
  void close() {
    if (in != ShmQueue.NONE) {
      in.detach();
    }
    neighbour.stopExpecting(channel);
    neighbour.pool().retire(out, blocks);
  }

  private boolean findFreeCell() {
    if (out == ShmQueue.NONE) {
      QueuePool.Block block = neighbour.announce(channel);
      if (block == null) {
        return false;
      }
      blocks.add(block);
      out = new ShmQueue(ours, block.offset());
    }
    return isReleased(sent - ShmQueue.CELLS);
  }

  private boolean attach() {
    long heard = neighbour.announcements();
    if (heard == heardBefore) {
      return false;
    }
    heardBefore = heard == Long.MAX_VALUE ? -1 : heard;
    in = neighbour.claim(channel);
    return ShmQueue.isOf(in.stamp(received), received);
  }

  /** Places a payload after the last, or at the ring's start, and returns whether that is free. */
  private boolean fitsRing(int bytes, int windowBytes) {
    int used = (int) (sendPosition & (ringBytes - 1));
    boolean wraps = used > 0 && used + bytes > Math.min(windowBytes, ringBytes);
    claimedStart = wraps ? sendPosition - used + ringBytes : sendPosition;
    claimedEnd = claimedStart + ((bytes + ShmQueue.LINE - 1) & -ShmQueue.LINE);
    long oldest =
        sent == knownReleased
            ? claimedStart
            : Math.max(ringStart, positions[(int) knownReleased & (ShmQueue.CELLS - 1)]);
    return claimedEnd - oldest <= ringBytes;
  }

  private boolean makeRoom(int bytes, int windowBytes) {
    knownReleased = out.released();
    while (!fitsRing(bytes, windowBytes)) {
      if (ringBytes >= SMALL_RING) {
        return false;
      }
      int length =
          Math.max(Math.max(LEAST_RING, 2 * ringBytes), Integer.highestOneBit(2 * bytes - 1));
      blocks.add(neighbour.pool().allocate(length));
      useRing(blocks.getLast().offset(), length);
    }
    return true;
  }

  /** Without room for it, the small ring goes on serving. */
  private void addBulkRing() {
    bulkWasTried = true;
    int bufferBytes = Math.min(bulkBytes / PingPongBuffers.EACH, LARGEST_FRAME);
    QueuePool.Block block =
        neighbour
            .pool()
            .tryAllocate(SharedFile.PAGE + bulkBytes + PingPongBuffers.EACH * bufferBytes);
    bulkDueAt = block == null ? sendPosition + 64 * BUSY_BYTES : Long.MAX_VALUE;
    if (block != null) {
      blocks.add(block);
      // In mid-page. Large blocks from malloc begin 16 bytes into a page, and AMD's string copy is
      // slow when its target lies just past its source, counting within the page.
      int toMidPage = (SharedFile.PAGE / 2 - block.offset()) & (SharedFile.PAGE - 1);
      useRing(block.offset() + toMidPage, bulkBytes);
      frameBytes = bufferBytes;
      for (int i = PingPongBuffers.EACH - 1; i >= 0; i--) {
        pingPong.push(ringOffset + bulkBytes + i * bufferBytes);
      }
    }
  }

  /** The frames in an earlier ring stay where they are. */
  private void useRing(int offset, int bytes) {
    ringOffset = offset;
    ringBytes = bytes;
    ringStart = (sendPosition + bytes - 1) & -bytes;
    sendPosition = ringStart;
    claimedStart = ringStart;
    claimedEnd = ringStart;
  }

  /** Skips those that a receiver close behind is about to fetch. */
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

  private long mapPayload() {
    try {
      peekedFile =
          neighbour.mappings().select(in.descriptor(received, 0), (int) in.descriptor(received, 1));
    } catch (IOException e) {
      throw new LinkBrokenException(peer, "its shared buffer cannot be mapped: " + e, e);
    }
    return in.descriptor(received, 2);
  }
}
