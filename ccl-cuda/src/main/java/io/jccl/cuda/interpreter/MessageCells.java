package io.jccl.cuda.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.PinnedMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.BitSet;

/**
 * The pinned words through which the host and the kernel of messages.cu talk, a cell for each
 * pending or captured message. A cell's runs are counted on, whichever launch has it.
 */
final class MessageCells {
  static final int COUNT = 4096;
  static final int BOUNCE_BYTES = 256 << 10;

  // The words of a cell.
  static final int COMMAND = 0;
  static final int FIRST = 1;
  static final int BYTES = 2;
  static final int PEER = 3;
  static final int ANSWERED = 4;
  static final int STARTED = 5;
  static final int ENDED = 6;
  static final int FAILED = 7;

  private static final int CELL_BYTES = 64;
  private static final int TICKET_BYTES = 16;
  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private final PinnedMemory pinned;
  private final DeviceMemory tickets;
  private final MemorySegment cells;
  private final BitSet taken = new BitSet();

  MessageCells(KernelSite site) {
    var memory = new PinnedMemory(site.context(), BOUNCE_BYTES + COUNT * CELL_BYTES);
    this.pinned = site.resources().add(memory, PinnedMemory::close);
    this.cells = pinned.segment().asSlice(BOUNCE_BYTES).fill((byte) 0);
    var counters = new DeviceMemory(site.context(), COUNT * TICKET_BYTES);
    this.tickets = site.resources().add(counters, DeviceMemory::close);
    site.stream().fill(tickets.address(), (byte) 0, tickets.byteSize());
  }

  void addTo(KernelArguments arguments) {
    long start = pinned.deviceAddress();
    arguments.add(start + BOUNCE_BYTES).add(tickets.address()).add(start);
  }

  MemorySegment bounce() {
    return pinned.segment().asSlice(0, BOUNCE_BYTES);
  }

  /** Returns no cells unless there are so many. */
  synchronized int[] take(int count) {
    if (taken.cardinality() + count > COUNT) {
      return new int[0];
    }
    int[] found = new int[count];
    for (int i = 0; i < count; i++) {
      found[i] = taken.nextClearBit(0);
      taken.set(found[i]);
      set(found[i], COMMAND, 0);
      set(found[i], ANSWERED, 0);
    }
    return found;
  }

  synchronized void free(int[] own) {
    for (int cell : own) {
      taken.clear(cell);
    }
  }

  long get(int cell, int word) {
    return (long) WORD.getAcquire(cells, offsetOf(cell, word));
  }

  void set(int cell, int word, long value) {
    WORD.setRelease(cells, offsetOf(cell, word), value);
  }

  private static long offsetOf(int cell, int word) {
    return (long) cell * CELL_BYTES + (long) word * Long.BYTES;
  }
}
