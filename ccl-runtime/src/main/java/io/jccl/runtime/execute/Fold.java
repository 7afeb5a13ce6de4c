package io.jccl.runtime.execute;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Writes blocks from sources, local and remote: a receive, a copy or a reduction. */
final class Fold extends Task {
  private final Source[] sources;
  private final Inflow[] inflows;
  private final @Nullable Cursor own;

  Fold(Workspace work, Cursor target, Source[] sources) {
    super(work, target);
    this.sources = sources;
    this.inflows = Arrays.stream(sources).filter(Inflow.class::isInstance).toArray(Inflow[]::new);
    this.own =
        (Cursor) Arrays.stream(sources).filter(Cursor.class::isInstance).findAny().orElse(null);
  }

  @Override
  void begin() {
    super.begin();
    if (own != null) {
      own.rewind();
    }
  }

  @Override
  Step step() {
    if (left == 0 && !owesFrame) {
      return Step.DONE;
    }
    long elements = left;
    for (Inflow inflow : inflows) {
      if (!inflow.open(fingerprint, left)) {
        awaited = inflow.peer();
        return Step.BLOCKED;
      }
      elements = Math.min(elements, inflow.available());
    }
    for (long todo = elements; todo > 0; ) {
      long piece = Math.min(todo, cursor.contiguous());
      work.arithmetic().fold(cursor, sources, piece);
      cursor.skip(piece);
      for (Source source : sources) {
        source.skip(piece);
      }
      todo -= piece;
    }
    for (Inflow inflow : inflows) {
      inflow.releaseIfUsedUp();
    }
    owesFrame = false;
    left -= elements;
    return left == 0 ? Step.DONE : Step.MOVED;
  }

  @Override
  void doWhole(IntConsumer idle) {
    for (Inflow inflow : inflows) {
      while (!inflow.open(work.fingerprint(), left)) {
        inflow.await(idle);
      }
    }
    if (left > 0) {
      work.arithmetic().fold(cursor, sources, left);
    }
    for (Inflow inflow : inflows) {
      inflow.release();
    }
  }
}
