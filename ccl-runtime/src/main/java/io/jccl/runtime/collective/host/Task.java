package io.jccl.runtime.collective.host;

import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.spi.Link;
import java.util.function.IntConsumer;

/** One operation of a schedule, which is done a frame at a time so that others get their turn. */
abstract sealed class Task permits SendTask, ReduceTask {
  final Workspace work;

  /** The operand that sets the lengths: a send's source, or any other operation's target. */
  final Cursor cursor;

  /** The elements of this round that are still to do. */
  long left;

  /** Whether a frame is due even if it is empty, so that every call shows its fingerprint. */
  boolean owesFrame;

  long fingerprint;

  /** The peer that it last waited for. */
  int awaited = IdleStrategy.NOBODY;

  /** What a step has achieved. */
  enum Step {
    BLOCKED,
    MOVED,
    DONE
  }

  Task(Workspace work, Cursor cursor) {
    this.work = work;
    this.cursor = cursor;
  }

  /** Gets ready for the present round. */
  void begin() {
    left = cursor.rewind();
    owesFrame = work.round() == 0;
    // Counts that only the two ends know can be compared only here.
    fingerprint = work.fingerprint() + (work.hasPrivateCounts() ? cursor.wholeLength() : 0);
  }

  /** Does what can be done without waiting, up to one frame. */
  abstract Step step();

  /** Returns, after {@link #begin}, whether its elements are one range that fits a small frame. */
  final boolean isSmall() {
    return cursor.contiguous() == left
        && left << work.precision().accumulator().shift() <= Link.SMALL_FRAME;
  }

  /**
   * Does all of a task that {@link #isSmall}. It moves no cursor, so the task stays ready for the
   * next call of that size.
   *
   * <p>Its waits are methods of their own. Otherwise the JIT would see the spin loop as the only
   * hot path, and inline none of the other work.
   *
   * @param idle passes a little time in a wait for a peer
   */
  abstract void doWhole(IntConsumer idle);
}
