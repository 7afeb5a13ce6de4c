package io.jccl.selector;

import io.jccl.Collective;

/**
 * Everything but its size that decides how a call is done.
 *
 * @param strict whether a reduction must combine in rank order
 * @param privateCounts whether this is a V form whose counts only each pair of ranks knows
 */
public record SelectionKey(
    Collective collective,
    Widths widths,
    AlgorithmOverride override,
    boolean strict,
    boolean privateCounts) {

  /** Returns the key of a plain call on float32. */
  public static SelectionKey of(Collective collective, AlgorithmOverride override) {
    return new SelectionKey(collective, Widths.uniform(Float.BYTES), override, false, false);
  }
}
