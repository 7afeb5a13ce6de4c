package io.jccl.train;

import static java.util.Objects.requireNonNull;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.Window;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A window in which each rank lays out rows for its neighbours, who copy them from there to where
 * they belong. That spares the copy into an inbox.
 */
final class StagingWindow implements AutoCloseable {
  private final Communicator comm;
  private @Nullable Window window;
  private boolean unusable;

  StagingWindow(Communicator comm) {
    this.comm = comm;
  }

  /** Collectively makes room, and returns whether all ranks can address their neighbours' parts. */
  boolean reserve(long bytes) {
    if (unusable) {
      return false;
    }
    // This also keeps a rank from laying out new rows while a neighbour still reads the last.
    if (anyRank(window == null || window.local().count() < bytes)) {
      long kept = window == null ? 0 : window.local().count();
      close();
      // The margin spares a series of slowly growing calls from growing this each time.
      Window grown = comm.createWindow(DataType.INT8, kept >= bytes ? kept : bytes + bytes / 8);
      window = grown;
      int node = comm.nodeOf(comm.rank());
      unusable =
          anyRank(
              IntStream.range(0, comm.size())
                  .anyMatch(rank -> comm.nodeOf(rank) == node && grown.direct(rank).isEmpty()));
    }
    if (unusable) {
      close();
    }
    return !unusable;
  }

  /** Returns so many elements of a neighbour's part, or of this rank's. */
  Buffer partOf(int rank, DataType type, long first, long count) {
    Buffer part = requireNonNull(window).direct(rank).orElseThrow();
    return Buffer.of(
        part.segment().asSlice(first * type.byteSize(), count * type.byteSize()), type);
  }

  /** Collectively waits until all rows are laid out. */
  void open() {
    requireNonNull(window).fence();
  }

  @Override
  public void close() {
    if (window != null) {
      window.close();
      window = null;
    }
  }

  private boolean anyRank(boolean condition) {
    int[] any = {condition ? 1 : 0};
    comm.allReduce(Buffer.of(any), ReduceOp.MAX);
    return any[0] == 1;
  }
}
