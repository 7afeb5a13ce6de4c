package io.jccl.cli.perf;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.stream.IntStream;

/**
 * The arguments of one collective call, less its buffers.
 *
 * @param count the elements in a block, or in the whole buffer if the operation has no blocks
 */
record Call(
    MeasuredCollective operation, BuiltInType type, BuiltInOp op, int root, int ranks, long count) {
  /** nccl-tests rounds blocks down to a multiple of this, and our rows line up with its rows. */
  private static final int BLOCK_BYTES = 16;

  /** Returns the largest call whose buffers each fit in so many bytes. */
  static Call ofSize(
      MeasuredCollective operation,
      BuiltInType type,
      BuiltInOp op,
      int root,
      int ranks,
      long size) {
    long bytes = operation.hasBlocks() ? size / ranks / BLOCK_BYTES * BLOCK_BYTES : size;
    return new Call(operation, type, op, root, ranks, bytes / type.byteSize());
  }

  long inputCount() {
    return operation.inputHasAllBlocks() ? count * ranks : count;
  }

  long outputCount() {
    return operation.outputHasAllBlocks() ? count * ranks : count;
  }

  long largestCount() {
    return Math.max(inputCount(), outputCount());
  }

  long bytes() {
    return largestCount() * type.byteSize();
  }

  /** Returns the part of a buffer that an in-place call uses as its input or its output. */
  Buffer inPlace(Buffer whole, long elements, int rank) {
    return whole.slice(elements < largestCount() ? rank * count : 0, elements);
  }

  /**
   * Returns the elements that go between two ranks in an allToAllV, either way. They are by turns
   * half and one and a half times as many as in an allToAll, with the same total.
   */
  long countBetween(int rank, int other) {
    int turn = (rank + other) % ranks;
    if (turn % 2 == 1) {
      return count + count / 2;
    }
    return turn == ranks - 1 ? count : count - count / 2;
  }

  void issue(CallSite bench, Buffer in, Buffer out) {
    Collectives comm = bench.calls();
    switch (operation) {
      case ALL_REDUCE -> comm.allReduce(in, out, op);
      case REDUCE -> comm.reduce(in, out, op, root);
      case BROADCAST -> broadcast(bench, in, out);
      case ALL_GATHER -> comm.allGather(in, out);
      case REDUCE_SCATTER -> comm.reduceScatter(in, out, op);
      case GATHER -> comm.gather(in, out, root);
      case SCATTER -> comm.scatter(in, out, root);
      case ALL_TO_ALL -> comm.allToAll(in, out);
      case ALL_TO_ALL_V ->
          bench.allToAllV(
              in,
              IntStream.range(0, ranks).mapToLong(r -> countBetween(bench.rank(), r)).toArray(),
              out);
      case SEND_RECV ->
          comm.sendReceive(
              in, (bench.rank() + 1) % ranks, out, (bench.rank() + ranks - 1) % ranks, 0);
      case SCAN -> comm.scan(in, out, op);
      case BARRIER -> comm.barrier();
    }
  }

  /** Ours has one buffer, so out of place the root also copies, as in NCCL's with two. */
  private void broadcast(CallSite bench, Buffer in, Buffer out) {
    if (bench.rank() == root) {
      bench.copy(in, out);
    }
    bench.calls().broadcast(out, root);
  }
}
