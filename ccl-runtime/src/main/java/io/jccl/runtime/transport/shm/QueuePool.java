package io.jccl.runtime.transport.shm;

import io.jccl.JcclException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The memory from which one rank makes its outgoing queues and rings, for all its communicators.
 * Its neighbours map all of it, once. Safe for many threads.
 */
final class QueuePool {
  /** Address space. Pages are reserved as they are needed. */
  static final int SHARED_BYTES = 256 << 20;

  private final MemorySegment memory;
  private final @Nullable SharedFile file;
  private final Map<Integer, Deque<Block>> freeBySize = new HashMap<>();
  private final List<Retired> retired = new ArrayList<>();
  private int used = SharedFile.PAGE;
  private int reserved = SharedFile.PAGE;

  record Block(int offset, int bytes) {}

  /** The blocks of a closed link, which its receiver may still be using. */
  private record Retired(ShmQueue queue, List<Block> blocks) {}

  /** Makes a pool in a file, with its first bytes reserved. */
  QueuePool(SharedFile file, int firstBytes) throws IOException {
    this.memory = file.whole();
    this.file = file;
    reserveUpTo(used + firstBytes, SharedDirectory.LEAST_FREE_BYTES);
  }

  /** Makes a pool in private memory. */
  QueuePool(int bytes) {
    this.memory = Arena.ofAuto().allocate(SharedFile.PAGE + (long) bytes, SharedFile.PAGE);
    this.file = null;
  }

  MemorySegment memory() {
    return memory;
  }

  /**
   * Returns a block that a link cannot do without.
   *
   * @throws JcclException if there is no room
   */
  Block allocate(int bytes) {
    try {
      return take(bytes, memory.byteSize(), 0);
    } catch (IOException e) {
      throw new JcclException(SharedDirectory.explain(e), e);
    }
  }

  /** Returns a large block, or null unless that leaves plenty of room. */
  @Nullable Block tryAllocate(int bytes) {
    try {
      return take(
          bytes, memory.byteSize() / 4 * 3, file == null ? 0 : SharedDirectory.spareForAllElse());
    } catch (IOException _) {
      return null;
    }
  }

  /** Takes blocks back, as of when the receiver detaches from their queue. */
  synchronized void retire(ShmQueue queue, List<Block> blocks) {
    if (queue == ShmQueue.NONE) {
      free(blocks);
    } else {
      queue.setSenderClosed();
      retired.add(new Retired(queue, blocks));
    }
  }

  private synchronized Block take(int bytes, long limit, long spareBytes) throws IOException {
    Deque<Block> free = freeOf(bytes);
    for (int i = retired.size() - 1; i >= 0 && free.isEmpty(); i--) {
      if (retired.get(i).queue.isDetached()) {
        free(retired.remove(i).blocks);
      }
    }
    if (!free.isEmpty()) {
      return free.pop();
    }
    if ((long) used + bytes > limit) {
      throw new IOException("a rank's queues take more than " + (limit >> 20) + " MiB of it");
    }
    reserveUpTo(used + bytes, spareBytes);
    used += bytes;
    return new Block(used - bytes, bytes);
  }

  private void free(List<Block> blocks) {
    for (Block block : blocks) {
      freeOf(block.bytes).push(block);
    }
  }

  private Deque<Block> freeOf(int bytes) {
    return freeBySize.computeIfAbsent(bytes, _ -> new ArrayDeque<>());
  }

  private void reserveUpTo(int end, long spareBytes) throws IOException {
    int pages = Math.ceilDiv(end, SharedFile.PAGE) * SharedFile.PAGE;
    if (file != null && pages > reserved) {
      file.reserve(reserved, pages - reserved, spareBytes);
      reserved = pages;
    }
  }
}
