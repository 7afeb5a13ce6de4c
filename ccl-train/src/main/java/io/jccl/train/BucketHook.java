package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Collectives;

/** Replaces the reduction of gradients, as for compression. See {@link Gradients.Builder#hook}. */
@FunctionalInterface
public interface BucketHook {
  /**
   * Collectively replaces gradients by their average over the ranks, or by an estimate that is the
   * same on all. {@code calls.allReduce(gradients, ReduceOp.AVG)} is the default. They have been
   * weighted already. It runs on the reducing thread, and an exception from it fails the step on
   * all ranks.
   *
   * @param calls with the builder's options and, on a GPU, the stream that reduces
   * @param gradients of one type: a bucket's, or a large one in the caller's memory
   * @param index counts a step's calls from 0, and goes with the same gradients in each step
   */
  void reduce(Collectives calls, Buffer gradients, int index);
}
