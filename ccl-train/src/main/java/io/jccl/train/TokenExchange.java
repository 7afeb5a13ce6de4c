package io.jccl.train;

import io.jccl.Buffer;

/**
 * The collective exchanges between tokens and their experts, forward and backward.
 *
 * <p>A token, and a <i>row</i> of an expert, is {@code width} consecutive elements. A rank's rows
 * lie in the order of expert, source rank, token and slot. A buffer of tokens or of slots has
 * exactly this rank's; one of rows may be longer than they are, and the rest is left alone. A
 * call's buffers do not overlap, and are all on the host or all on the device.
 */
public sealed interface TokenExchange permits Routing, DeviceRouting {
  /** Copies each token, of any type, to the row of each of its slots, and zeroes the padding. */
  void dispatch(long width, Buffer tokens, Buffer rows);

  /** Dispatches tokens with side data of another width and type, such as their fp8 scales. */
  void dispatch(
      long width, Buffer tokens, Buffer rows, long sideWidth, Buffer side, Buffer sideRows);

  /**
   * Sets each token of the output to the weighted sum of its slots' rows. Each row comes back as it
   * is; the sum is formed in float32, in slot order, and rounded once. A token with no row is zero.
   *
   * @param rows float32 or a narrower float, as is the output, which may have another type
   * @param weights a float32 for each slot
   */
  void combine(long width, Buffer rows, Buffer weights, Buffer output);

  /**
   * Takes the gradient of {@link #combine}'s output back to its two inputs.
   *
   * @param rows what was combined
   * @param rowGradients of the output gradient's type; the padding becomes zero
   * @param weightGradients a float32 for each slot; zero where it has no row
   */
  void combineBackward(
      long width,
      Buffer rows,
      Buffer weights,
      Buffer outputGradient,
      Buffer rowGradients,
      Buffer weightGradients);

  /**
   * Takes the gradient of {@link #dispatch}'s rows back to the tokens: a combine with weights 1.
   */
  void dispatchBackward(long width, Buffer rowGradients, Buffer tokenGradients);
}
