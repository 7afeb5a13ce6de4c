package io.jccl;

import org.jspecify.annotations.Nullable;

/**
 * Work on buffers of any place, for what lies around a collective call: packing, scaling and norms.
 * Nothing here communicates, and any thread may use it at any time.
 *
 * <p>An operation's buffers are all on the host, or all on this rank's {@link Device}. There it is
 * ordered on the view's stream or, without one, follows the default stream and returns with the
 * result. A <i>row</i> is {@code width} consecutive elements, and row numbers count from 0.
 *
 * <p>Arithmetic takes {@link DataType#FLOAT32} and the narrower floats, in any mix. It is done in
 * float32, with the same bits on host and device; only sums of products are formed in float64, in
 * an order that depends on the place. A target is apart from the sources, unless stated. A bad
 * argument is an {@link IllegalArgumentException}, thrown before anything is written.
 */
public interface LocalOperations {
  /** Sets all elements, of any type, to zero. */
  void clear(Buffer data);

  /** Copies elements of any type. */
  void copy(Buffer from, Buffer to);

  /** Sets {@code to = factor * from}. The two may be the same buffer. */
  void scale(Buffer from, float factor, Buffer to);

  /** Multiplies in place. It also takes {@link DataType#FLOAT64}, which keeps its precision. */
  default void scale(Buffer data, double factor) {
    scale(data, (float) factor, data);
  }

  /** Sets {@code to = to + factor * from}. */
  void add(Buffer from, float factor, Buffer to);

  /** Returns the sum of the squares of any floats, FLOAT64 too, and so waits for the stream. */
  double sumOfSquares(Buffer data);

  /**
   * Copies row {@code fromRows[i]}, of any type, to row {@code toRows[i]}. Row -1 of the source is
   * all zeros. If a target row is named twice, its contents are undefined.
   */
  void copyRows(long width, Buffer from, int[] fromRows, Buffer to, int[] toRows);

  /**
   * Sets row {@code i} of the target to the sum of {@code weights[j] * from[rows[j]]}, for {@code
   * j} rising from {@code i * terms} to just below {@code (i + 1) * terms}. A row number of -1 adds
   * nothing. The two may be the same buffer if each row is summed into itself alone.
   *
   * @param weights a float32 for each row number, or null for ones
   */
  void sumRows(long width, Buffer from, int[] rows, int terms, @Nullable Buffer weights, Buffer to);

  /** Sets element {@code i} of a float32 target to the dot product of the two rows {@code i}. */
  void dotRows(long width, Buffer a, Buffer b, Buffer to);
}
