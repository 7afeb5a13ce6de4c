package io.jccl.cuda.interpreter;

import io.jccl.JcclException;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.schedule.Geometry;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.Precision;

/**
 * How a call is cut into rounds and spread over channels. It follows from what all ranks share.
 *
 * @param isSmall whether its messages take the small slots
 */
record Chunking(int channels, boolean isSmall) {
  static final int ACCESS_BYTES = 16;

  /** Beyond this, packets would cost more in bandwidth than they save in fences. */
  private static final int LARGEST_SMALL_MESSAGE_BYTES = 64 << 10;

  /** Chooses, and leaves the geometry bound to the call. */
  static Chunking of(
      Call call,
      Plan plan,
      Precision precision,
      Geometry geometry,
      FifoLayout layout,
      long scratchBytes) {
    int pack = ACCESS_BYTES / precision.narrow().byteSize();
    long messageBytes = (long) plan.longestMessageLimit() * precision.partial().byteSize();
    long inScratch = scratchBytes / plan.scratchSlotLimit() / precision.accumulator().byteSize();
    long bulk = Math.min(inScratch, layout.slotBytes() / messageBytes) & -pack;
    long small = Math.min(inScratch, layout.smallMessageBytes() / messageBytes) & -pack;
    if (bulk == 0) {
      throw new JcclException("JCCL_BUFFSIZE is too small for the messages of so many ranks.");
    }
    if (call.kind().counts() == CallKind.Counts.PRIVATE) {
      call.bind(geometry, bulk);
      return new Chunking(layout.channels(), false);
    }
    call.bind(geometry, Long.MAX_VALUE);
    long longest = geometry.longestChunk();
    long share = Math.ceilDiv(longest, layout.channels());
    boolean isSmall =
        small > 0 && share <= small && longest * messageBytes <= LARGEST_SMALL_MESSAGE_BYTES;
    // Rounding up to a power of two keeps a call that nearly fills the channels to one round each.
    long spread = Math.max(Long.highestOneBit(2 * share), 4 * Math.max(small, pack));
    call.bind(geometry, isSmall ? small : Math.min(bulk, spread));
    return new Chunking((int) Math.min(layout.channels(), geometry.rounds()), isSmall);
  }
}
