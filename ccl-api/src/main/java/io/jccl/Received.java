package io.jccl;

import static io.jccl.spi.CollectiveCheck.require;

import java.util.Arrays;

/**
 * What {@link Communicator#allToAllV(Buffer, long[])} has brought: a block from each rank.
 * Immutable. Its memory lives until it, or the communicator, is closed.
 */
public final class Received implements AutoCloseable {
  private static final long REFUSED = -1;

  private final Buffer data;
  private final long[] counts;

  private Received(Buffer data, long[] counts) {
    this.data = data;
    this.counts = counts;
  }

  static Received exchange(Communicator comm, Buffer in, long[] sendCounts) {
    long[] told = sendCounts.clone();
    boolean fits =
        told.length == comm.size()
            && Arrays.stream(told).allMatch(count -> count >= 0 && count <= in.count())
            && Arrays.stream(told).sum() <= in.count();
    if (!fits) {
      told = new long[comm.size()];
      Arrays.fill(told, REFUSED);
    }
    long[] counts = new long[comm.size()];
    comm.allToAll(Buffer.of(told), Buffer.of(counts));
    require(
        fits,
        "allToAllV: the counts %s do not divide %s among %s ranks.",
        Arrays.toString(sendCounts),
        in,
        comm.size());
    for (int rank = 0; rank < counts.length; rank++) {
      require(counts[rank] != REFUSED, "allToAllV: rank %s's counts do not fit its input.", rank);
    }
    Buffer out = allocate(comm, in, Arrays.stream(counts).sum());
    try {
      comm.allToAllV(in, told, out, counts);
      return new Received(out, counts);
    } catch (RuntimeException e) {
      try (out) {
        throw e;
      }
    }
  }

  /** Returns all blocks, back to back in rank order. */
  public Buffer data() {
    return data;
  }

  /** Returns one rank's block. */
  public Buffer from(int rank) {
    require(rank >= 0 && rank < counts.length, "There is no rank %s.", rank);
    return data.slice(Arrays.stream(counts, 0, rank).sum(), counts[rank]);
  }

  /** Returns each block's number of elements, which are the counts for sending answers back. */
  public long[] counts() {
    return counts.clone();
  }

  @Override
  public void close() {
    data.close();
  }

  private static Buffer allocate(Communicator comm, Buffer like, long count) {
    try {
      return like.isOnDevice()
          ? comm.device().allocate(like.type(), count)
          : comm.allocate(like.type(), count);
    } catch (JcclException | OutOfMemoryError e) {
      // The others have begun the call.
      comm.abort("it has no room for the " + count + " elements that allToAllV brings");
      throw e;
    }
  }
}
