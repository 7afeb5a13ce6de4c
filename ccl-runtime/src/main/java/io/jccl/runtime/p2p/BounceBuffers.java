package io.jccl.runtime.p2p;

import io.jccl.spi.OneSided;
import io.jccl.spi.Transfer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The slots through which a network's own puts and gets go, so that it never holds a caller's
 * memory. Guarded by the engine's lock.
 */
final class BounceBuffers {
  static final int NONE = -1;

  private static final int SLOTS = 4;

  private final OneSided network;
  private final @Nullable Transfer[] leaving = new Transfer[SLOTS];
  private final boolean[] taken = new boolean[SLOTS];

  BounceBuffers(OneSided network) {
    this.network = network;
  }

  OneSided network() {
    return network;
  }

  MemorySegment memory() {
    return network.stage();
  }

  int slotBytes() {
    return (int) (memory().byteSize() / SLOTS);
  }

  /** Returns the offset of a free slot, or {@link #NONE}. */
  int take() {
    for (int slot = 0; slot < SLOTS; slot++) {
      Transfer transfer = leaving[slot];
      // A transfer that throws has ended too.
      leaving[slot] = null;
      if (transfer != null && !transfer.isDone()) {
        leaving[slot] = transfer;
      } else if (!taken[slot]) {
        taken[slot] = true;
        return slot * slotBytes();
      }
    }
    return NONE;
  }

  /** Frees a slot, as of the end of a transfer. */
  void giveBack(int offset, @Nullable Transfer after) {
    taken[offset / slotBytes()] = false;
    leaving[offset / slotBytes()] = after;
  }
}
