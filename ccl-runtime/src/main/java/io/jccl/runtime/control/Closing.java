package io.jccl.runtime.control;

import io.jccl.runtime.transport.socket.Message;

/**
 * That a rank will make no call after a given one.
 *
 * @param blocks its {@link LaunchLog#endedBlocks}, which replays add to
 */
record Closing(int rank, long call, long blocks) {
  static Closing read(Message.Reader in) {
    return new Closing(in.smallNumber(), in.number(), in.number());
  }

  void writeTo(Message out) {
    out.number(rank).number(call).number(blocks);
  }

  boolean isAtSamePointAs(Closing other) {
    return call == other.call && blocks == other.blocks;
  }

  /**
   * Returns the earliest point of the two, which is this very object unless the other is earlier.
   */
  Closing orEarlier(Closing other) {
    return other.call < call || other.blocks < blocks
        ? new Closing(
            other.call <= call ? other.rank : rank,
            Math.min(call, other.call),
            Math.min(blocks, other.blocks))
        : this;
  }
}
