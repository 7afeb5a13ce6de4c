package io.jccl.cuda.interpreter;

import static io.jccl.algorithms.schedule.Stage.SLOTS;

import io.jccl.runtime.device.SetupException;
import io.jccl.selector.CostModel;
import java.util.HashMap;
import java.util.Map;

/**
 * The sizes of a communicator's FIFOs, which are the same on all ranks. A FIFO joins a channel of
 * one rank to the same channel of another; fifo.cuh has its protocol.
 *
 * @param channels the most thread blocks that a call has
 * @param slotBytes of a bulk slot
 */
record FifoLayout(int channels, int slotBytes) {
  static final int MAX_RANKS = 512;
  static final int MAX_CHANNELS = 32;

  /** The number of a FIFO's first message. Stamps then wrap early in every run, not once a week. */
  static final long FIRST_MESSAGE = (1L << 32) - 40;

  // A FIFO's control words: the headers, and the count of freed slots on a cache line of its own.
  static final int CONTROL_BYTES = 256;
  static final int HEADER_BYTES = 32;
  static final int FREED = 128;

  /** The most that one thread moves at once: 16 elements of a byte each, widened to float32. */
  static final int LARGEST_PACK_BYTES = 64;

  /** Below this, a slot's fence costs more than its data, and it is better to have fewer. */
  private static final int EFFICIENT_SLOT_BYTES = 16 << 10;

  /**
   * Returns the largest layout whose collectives fit into so many bytes on every rank. The channels
   * for messages come on top, so that they cost collectives no speed.
   *
   * @param nodes each rank's
   * @param blocks how many thread blocks can be resident
   */
  static FifoLayout of(int[] nodes, long budget, int blocks) {
    if (nodes.length > MAX_RANKS) {
      throw new SetupException("it serves at most " + MAX_RANKS + " ranks.");
    }
    Map<Integer, Integer> nodeSizes = new HashMap<>();
    for (int rank = 0; rank < nodes.length; rank++) {
      nodeSizes.merge(nodes[rank], 1, Integer::sum);
    }
    int remote = nodes.length - nodeSizes.values().stream().min(Integer::compare).orElseThrow();
    // A remote peer needs slots in both directions. A proxy does better with few, long messages.
    long fifos = nodes.length - 1L + remote;
    var layout =
        remote == 0
            ? new FifoLayout(Math.min(blocks, MAX_CHANNELS), 64 << 10)
            : new FifoLayout(
                Math.min(blocks, CostModel.PROXY_CHANNELS), CostModel.PROXY_SLOT_BYTES);
    // A message may hold two blocks for each rank, and each takes a pack at least.
    int leastSlotBytes = Math.max(16, 2 * nodes.length) * LARGEST_PACK_BYTES;
    while (layout.bytes(fifos) / layout.allChannels() * layout.channels > budget) {
      boolean slotsCanShrink = layout.slotBytes / 2 >= leastSlotBytes;
      if (slotsCanShrink && (layout.slotBytes > EFFICIENT_SLOT_BYTES || layout.channels <= 2)) {
        layout = new FifoLayout(layout.channels, layout.slotBytes / 2);
      } else if (layout.channels > 1) {
        layout = new FifoLayout(layout.channels / 2, layout.slotBytes);
      } else {
        throw new SetupException("JCCL_BUFFSIZE is too small for the slots of so many ranks.");
      }
    }
    return layout;
  }

  /** Returns the further channels, after the others, on which messages go. */
  int messageChannels() {
    return Math.max(1, channels / 4);
  }

  int allChannels() {
    return channels + messageChannels();
  }

  /** Returns the size of a slot for small calls. Packets fill half of it with their stamps. */
  int smallSlotBytes() {
    return slotBytes / 8;
  }

  /** Returns the most data that a message of a small call has. */
  int smallMessageBytes() {
    return smallSlotBytes() / 2;
  }

  /** Returns the memory that the FIFOs from so many peers take, on all channels. */
  long bytes(long peers) {
    return smallBytes(peers) + peers * allChannels() * SLOTS * slotBytes;
  }

  /** Likewise without the bulk slots, which come last. */
  long smallBytes(long peers) {
    return peers * allChannels() * (CONTROL_BYTES + (long) SLOTS * smallSlotBytes());
  }

  long controlOffset(int peerIndex, int channel) {
    return number(peerIndex, channel) * CONTROL_BYTES;
  }

  long smallOffset(int peers, int peerIndex, int channel) {
    return controlOffset(peers, 0) + number(peerIndex, channel) * SLOTS * smallSlotBytes();
  }

  /** Returns the offset from the first bulk slot. */
  long bulkOffset(int peerIndex, int channel) {
    return number(peerIndex, channel) * SLOTS * slotBytes;
  }

  private long number(int peerIndex, int channel) {
    return (long) peerIndex * allChannels() + channel;
  }
}
