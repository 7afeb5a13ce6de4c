package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The device memory that only this rank's kernels touch, as layout.cuh has it: the state of the
 * rank and its channels, the ends of its FIFOs, and scratch.
 *
 * @param scratchBytes each channel's
 */
record KernelMemory(long state, long fifos, long scratch, long scratchBytes) {
  private static final int STATE_BYTES = (2 + FifoLayout.MAX_CHANNELS) * 128;
  private static final int ALIGNMENT = 256;

  private static final int FIFO_BYTES = 48;
  private static final int HEADERS = 0;
  private static final int FREED = 8;
  private static final int BULK_SLOTS = 16;
  private static final int SMALL_SLOTS = 24;
  private static final int COUNT = 32;
  private static final int BULK_STRIDE = 40;
  private static final int SMALL_STRIDE = 44;
  private static final long HOLDS_PACKETS = 1;

  /** Finds this rank's end of each FIFO. */
  interface Ends {
    FifoEnd of(int peer, boolean sends, int channel);
  }

  /** Allocates it, and gives it its first values. */
  static KernelMemory create(
      Stream stream,
      FifoLayout layout,
      int rank,
      int ranks,
      Ends ends,
      long budget,
      Resources resources) {
    long fifoBytes = 2L * layout.allChannels() * ranks * FIFO_BYTES;
    long described = Math.ceilDiv(STATE_BYTES + fifoBytes, ALIGNMENT) * ALIGNMENT;
    Context context = stream.context();
    DeviceMemory memory = Releases.allocating(() -> new DeviceMemory(context, described + budget));
    long address = resources.add(memory, DeviceMemory::close).address();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment image = arena.allocate(described, Long.BYTES);
      for (int index = 0; index < fifoBytes / FIFO_BYTES; index++) {
        int peer = index / 2 % ranks;
        if (peer != rank) {
          FifoEnd end = ends.of(peer, index % 2 == 1, index / 2 / ranks);
          describe(image.asSlice(STATE_BYTES + (long) index * FIFO_BYTES), end, layout);
        }
      }
      stream.upload(address, image);
    }
    long scratchBytes = budget / layout.channels() & -ALIGNMENT;
    return new KernelMemory(address, address + STATE_BYTES, address + described, scratchBytes);
  }

  /** Returns the address of a channel's FIFOs, after which the later channels' follow. */
  long fifosOf(int channel, int ranks) {
    return fifos + 2L * channel * ranks * FIFO_BYTES;
  }

  private static void describe(MemorySegment fifo, FifoEnd end, FifoLayout layout) {
    fifo.set(JAVA_LONG, HEADERS, end.headers());
    fifo.set(JAVA_LONG, FREED, end.freed());
    fifo.set(JAVA_LONG, BULK_SLOTS, end.bulk());
    fifo.set(JAVA_LONG, SMALL_SLOTS, end.small() | (end.holdsPackets() ? HOLDS_PACKETS : 0));
    fifo.set(JAVA_LONG, COUNT, FifoLayout.FIRST_MESSAGE);
    fifo.set(JAVA_INT, BULK_STRIDE, layout.slotBytes());
    fifo.set(JAVA_INT, SMALL_STRIDE, layout.smallSlotBytes());
  }
}
