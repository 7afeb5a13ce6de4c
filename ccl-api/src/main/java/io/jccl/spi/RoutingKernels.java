package io.jccl.spi;

import io.jccl.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The tables of one routing on a GPU, and the kernels that fill and follow them. Each exchange is a
 * collective call on a stream, with arguments that the caller has checked.
 */
public interface RoutingKernels extends AutoCloseable {
  /**
   * What all ranks have agreed on.
   *
   * @param number tells the routings of a communicator apart
   */
  record Terms(
      long number,
      int[] rankOfExpert,
      int topK,
      int capacity,
      int rowMultiple,
      int maxTokens,
      int maxRows) {}

  /** Tokens, and the rows that they are copied to. */
  record Tokens(long width, Buffer tokens, Buffer rows) {}

  /** A view with a stream, on a communicator that has made a device call. */
  interface Factory {
    /**
     * Allocates and loads, on this rank alone.
     *
     * @throws IllegalArgumentException if the mode is not kernel, or the terms are beyond its means
     */
    RoutingKernels newRouting(Terms terms);
  }

  Buffer firstRows();

  Buffer rowCounts();

  Buffer dropped();

  Buffer isDropped();

  void route(Buffer chosen);

  void dispatch(Tokens main, @Nullable Tokens side);

  /** Sums each token's rows; null stands for weights of 1. */
  void combine(long width, Buffer rows, @Nullable Buffer weights, Buffer output);

  void combineBackward(Tokens gradients, Buffer rows, Buffer weights, Buffer weightGradients);

  /** Gives an exchange with a bad argument its place in the order, and returns what to throw. */
  IllegalArgumentException refuse(String call, IllegalArgumentException reason);

  @Override
  void close();
}
