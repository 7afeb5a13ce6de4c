package io.jccl;

import org.jspecify.annotations.Nullable;

/**
 * Collective calls that are issued as one, as between {@code ncclGroupStart} and {@code
 * ncclGroupEnd}. All ranks group the same calls in the same order.
 *
 * {@snippet :
 * comm.callGroup().allReduce(loss, ReduceOp.SUM).allReduce(hits, ReduceOp.SUM).run();
 * }
 *
 * <p>In the CUDA mode {@code kernel}, up to 32 calls of one element type are one launch, and small
 * ones run side by side. On the host, small calls that differ only in their buffers travel as one.
 * A sum may then be formed in another order than by a call alone, unless determinism is strict.
 *
 * <p>The calls run in no order, so none may write what another uses. Their buffers are all on the
 * host or all on the device. A group may be run again and again. Not thread-safe.
 */
public interface CallGroup {
  /** Adds a {@link Collectives#allReduce(Buffer, ReduceOp)}. */
  default CallGroup allReduce(Buffer data, ReduceOp op) {
    return allReduce(data, data, op);
  }

  /** Adds a {@link Collectives#allReduce(Buffer, Buffer, ReduceOp)}. */
  CallGroup allReduce(Buffer in, Buffer out, ReduceOp op);

  /** Adds a {@link Collectives#reduce}. */
  CallGroup reduce(Buffer in, @Nullable Buffer out, ReduceOp op, int root);

  /** Adds a {@link Collectives#broadcast}. */
  CallGroup broadcast(Buffer data, int root);

  /** Adds a {@link Collectives#allGather}. */
  CallGroup allGather(Buffer in, Buffer out);

  /** Adds a {@link Collectives#allGatherV(Buffer, Buffer, long[])}. */
  CallGroup allGatherV(Buffer in, Buffer out, long[] counts);

  /** Adds a {@link Collectives#reduceScatter}. */
  CallGroup reduceScatter(Buffer in, Buffer out, ReduceOp op);

  /** Adds a {@link Collectives#reduceScatterV(Buffer, long[], Buffer, ReduceOp)}. */
  CallGroup reduceScatterV(Buffer in, long[] counts, Buffer out, ReduceOp op);

  /** Adds a {@link Collectives#gather}. */
  CallGroup gather(Buffer in, @Nullable Buffer out, int root);

  /** Adds a {@link Collectives#scatter}. */
  CallGroup scatter(@Nullable Buffer in, Buffer out, int root);

  /** Adds a {@link Collectives#allToAll}. */
  CallGroup allToAll(Buffer in, Buffer out);

  /** Adds a {@link Collectives#allToAllV(Buffer, long[], Buffer, long[])}. */
  CallGroup allToAllV(Buffer in, long[] sendCounts, Buffer out, long[] receiveCounts);

  /**
   * Makes them all, and returns as a single call of its view does. If one has a bad argument, the
   * whole group is refused.
   */
  void run();
}
