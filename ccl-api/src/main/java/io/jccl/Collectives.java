package io.jccl;

import org.jspecify.annotations.Nullable;

/**
 * The blocking collective calls. All ranks of a communicator make the same calls in the same order,
 * with the same type, count, operator, root and options. Only {@link #barrier} promises that the
 * others have arrived.
 *
 * <p>Calls take their counts from their buffers. A <i>block</i> is one rank's share of a buffer;
 * blocks lie in rank order. Inputs are never written. A call is <i>in place</i> when input and
 * output are the same memory, or when the smaller is exactly this rank's block of the larger; any
 * other overlap is refused. Arrays of counts and offsets are in elements, one entry per rank, and
 * are copied at the call; without offsets, blocks lie back to back from the start of the buffer.
 *
 * <p>A call's buffers are all on the host or, on every rank, all on that rank's {@link Device}.
 * Without {@link #on}, a device call follows the default stream and returns with the result. The
 * first device call, asynchronous or not, waits for all ranks and sets their GPUs up.
 *
 * <p>A view lives as long as its communicator, and its calls take their turn among that one's: one
 * thread at a time may make them. After the close, a call is an {@link IllegalStateException}.
 *
 * <p>A bad argument is an {@link IllegalArgumentException}, thrown before anything is sent. The
 * refused call still has its place in the order, so the communicator stays usable if all ranks were
 * refused and nobody is left waiting if only some were. Any other failure is a {@link
 * JcclException} that reaches every rank, and that every later call throws again.
 */
public interface Collectives extends Messages {
  /** Returns a view with the same calls, each of which returns at once. */
  AsyncCollectives async();

  /** Returns a view whose calls use these options, in place of any that this view has. */
  Collectives with(Options options);

  /**
   * Returns a view whose calls take device buffers, and are ordered on a stream: a call sees the
   * work enqueued before it, and work enqueued after it sees the result. It may return before the
   * result is there, and its buffers are in use until the stream has passed it. If it fails later,
   * the stream goes on with an undefined result, and the next call and {@link
   * DeviceStream#synchronize} throw.
   *
   * <p>While the stream is being captured, a blocking call goes into the graph, and each launch of
   * the graph makes it anew. All ranks must capture the same collective calls, and launch their
   * graphs in the same order among their other device calls. That needs the mode {@code kernel},
   * and a device call made before. Any other call on such a stream is refused.
   */
  Collectives on(DeviceStream stream);

  /** Returns an empty group of calls, with this view's options and stream. */
  default CallGroup callGroup() {
    throw new UnsupportedOperationException();
  }

  /** Returns operations on this rank's own buffers, ordered on this view's stream if it has one. */
  LocalOperations local();

  /**
   * Tells, without communicating, which algorithm a call through this view would use, and why.
   *
   * @param count the elements in the call's largest buffer
   * @throws IllegalStateException if this view has a stream, and no device call has been made yet
   */
  Explanation explain(Collective collective, DataType type, long count);

  /** Returns once every rank has entered this call. */
  void barrier();

  /** Replaces {@code data} by the elementwise reduction of all ranks' data. */
  default void allReduce(Buffer data, ReduceOp op) {
    allReduce(data, data, op);
  }

  /** Gives every rank the elementwise reduction of all ranks' inputs, bit for bit the same. */
  void allReduce(Buffer in, Buffer out, ReduceOp op);

  /** Gives the root the reduction of all inputs. Other ranks' {@code out} is ignored. */
  void reduce(Buffer in, @Nullable Buffer out, ReduceOp op, int root);

  /** Copies the root's data to every other rank. */
  void broadcast(Buffer data, int root);

  /** Gives every rank all inputs: rank r's becomes block r of {@code out}. */
  void allGather(Buffer in, Buffer out);

  /** As {@link #allGather}, where rank r gives {@code counts[r]} elements. */
  default void allGatherV(Buffer in, Buffer out, long[] counts) {
    allGatherV(in, out, counts, null);
  }

  /** As {@link #allGather}, where block r has {@code counts[r]} elements at {@code offsets[r]}. */
  void allGatherV(Buffer in, Buffer out, long[] counts, long @Nullable [] offsets);

  /** Gives rank r the reduction of block r of all inputs. */
  void reduceScatter(Buffer in, Buffer out, ReduceOp op);

  /** As {@link #reduceScatter}, where rank r gets {@code counts[r]} elements. */
  default void reduceScatterV(Buffer in, long[] counts, Buffer out, ReduceOp op) {
    reduceScatterV(in, counts, null, out, op);
  }

  /**
   * As {@link #reduceScatter}, where block r has {@code counts[r]} elements at {@code offsets[r]}.
   */
  void reduceScatterV(Buffer in, long[] counts, long @Nullable [] offsets, Buffer out, ReduceOp op);

  /** Makes rank r's input block r of the root's output. Other ranks' {@code out} is ignored. */
  void gather(Buffer in, @Nullable Buffer out, int root);

  /** As {@link #gather}, with a count per rank that only the root needs to know. */
  default void gatherV(Buffer in, @Nullable Buffer out, long @Nullable [] counts, int root) {
    gatherV(in, out, counts, null, root);
  }

  /** As {@link #gather}, with a count and an offset per rank that only the root needs to know. */
  void gatherV(
      Buffer in,
      @Nullable Buffer out,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      int root);

  /** Gives rank r block r of the root's input. Other ranks' {@code in} is ignored. */
  void scatter(@Nullable Buffer in, Buffer out, int root);

  /** As {@link #scatter}, with a count per rank that only the root needs to know. */
  default void scatterV(@Nullable Buffer in, long @Nullable [] counts, Buffer out, int root) {
    scatterV(in, counts, null, out, root);
  }

  /** As {@link #scatter}, with a count and an offset per rank that only the root needs to know. */
  void scatterV(
      @Nullable Buffer in,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      Buffer out,
      int root);

  /** Makes block d of rank s's input block s of rank d's output. */
  void allToAll(Buffer in, Buffer out);

  /**
   * As {@link #allToAll}, where this rank sends {@code sendCounts[r]} elements to rank r and
   * receives {@code receiveCounts[r]} from it. The buffers must not overlap.
   */
  default void allToAllV(Buffer in, long[] sendCounts, Buffer out, long[] receiveCounts) {
    allToAllV(in, sendCounts, null, out, receiveCounts, null);
  }

  /** As {@link #allToAllV(Buffer, long[], Buffer, long[])}, with an offset per block. */
  void allToAllV(
      Buffer in,
      long[] sendCounts,
      long @Nullable [] sendOffsets,
      Buffer out,
      long[] receiveCounts,
      long @Nullable [] receiveOffsets);

  /** As {@link #allToAllV(Buffer, Buffer, Buffer, Buffer, Buffer, Buffer)}, with no offsets. */
  default void allToAllV(Buffer in, Buffer sendCounts, Buffer out, Buffer receiveCounts) {
    allToAllV(in, sendCounts, null, out, receiveCounts, null);
  }

  /**
   * As {@link #allToAllV(Buffer, long[], long[], Buffer, long[], long[])}, with the counts and
   * offsets in buffers of {@link DataType#INT64} that lie where the data does. All ranks use this
   * form, or none.
   *
   * <p>In the CUDA mode {@code kernel} the GPU reads them when it comes to the call, so earlier
   * work on the stream may write them, and each replay of a graph may have others. A block that
   * does not fit its buffer then fails the communicator. Other modes wait for the stream.
   */
  default void allToAllV(
      Buffer in,
      Buffer sendCounts,
      @Nullable Buffer sendOffsets,
      Buffer out,
      Buffer receiveCounts,
      @Nullable Buffer receiveOffsets) {
    throw new UnsupportedOperationException();
  }

  /** Gives rank r the reduction of the inputs of ranks 0 to r. {@code AVG} is refused. */
  void scan(Buffer in, Buffer out, ReduceOp op);

  /** Gives rank r the reduction of the inputs of ranks below r. Rank 0's output stays as it is. */
  void exclusiveScan(Buffer in, Buffer out, ReduceOp op);
}
