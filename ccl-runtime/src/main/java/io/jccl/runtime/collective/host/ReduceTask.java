package io.jccl.runtime.collective.host;

import io.jccl.runtime.kernel.NativeKernels;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Writes blocks from sources, local and remote: a receive, a copy or a reduction. */
final class ReduceTask extends Task {
  private final Source[] sources;
  private final RemoteSource[] remotes;
  private final @Nullable Cursor own;

  /** The target, if this only receives, from a network that may write there by itself. */
  private final @Nullable Cursor directTarget;

  private final boolean isFinalCopy;
  private boolean streams;

  /** Takes whether no later operation of the round depends on this one. */
  ReduceTask(Workspace work, Cursor target, Source[] sources, boolean isLast) {
    super(work, target);
    this.isFinalCopy = isLast && sources.length == 1 && sources[0].form() == target.form();
    this.sources = sources;
    List<RemoteSource> found = new ArrayList<>();
    Cursor local = null;
    for (Source source : sources) {
      if (source instanceof RemoteSource remote) {
        found.add(remote);
      } else {
        local = (Cursor) source;
      }
    }
    this.remotes = found.toArray(new RemoteSource[0]);
    this.own = local;
    boolean onlyReceives =
        sources.length == 1 && local == null && remotes[0].form() == target.form();
    this.directTarget = onlyReceives && remotes[0].isOnNetwork() ? target : null;
  }

  @Override
  void begin() {
    super.begin();
    if (own != null) {
      own.rewind();
    }
    streams =
        isFinalCopy && cursor.memory().byteSize() > NativeKernels.MOST_CACHED_BYTES && canStream();
  }

  @Override
  Step step() {
    if (left == 0 && !owesFrame) {
      return Step.DONE;
    }
    long elements = left;
    for (RemoteSource remote : remotes) {
      if (!remote.open(fingerprint, left, directTarget)) {
        awaited = remote.peer();
        return Step.BLOCKED;
      }
      elements = Math.min(elements, remote.available());
    }
    for (long todo = elements; todo > 0; ) {
      long piece = Math.min(todo, cursor.contiguous());
      if (directTarget == null || !remotes[0].isDelivered()) {
        write(piece);
      }
      cursor.skip(piece);
      for (Source source : sources) {
        source.skip(piece);
      }
      todo -= piece;
    }
    for (RemoteSource remote : remotes) {
      remote.releaseIfUsedUp();
    }
    owesFrame = false;
    left -= elements;
    return left == 0 ? Step.DONE : Step.MOVED;
  }

  @Override
  void doWhole(IntConsumer idle) {
    for (RemoteSource remote : remotes) {
      while (!remote.open(work.fingerprint(), left, null)) {
        remote.await(idle);
      }
    }
    if (left > 0) {
      work.arithmetic().reduce(cursor, sources, left);
    }
    for (RemoteSource remote : remotes) {
      remote.release();
    }
  }

  private boolean canStream() {
    return cursor.padded() == null
        && sources[0].padded() == null
        && cursor.type() == sources[0].type()
        && work.precision().halvings() == 0
        && NativeKernels.canStream();
  }

  private void write(long elements) {
    if (streams) {
      Source from = sources[0];
      long bytes = elements << cursor.type().shift();
      NativeKernels.stream(cursor.memory(), cursor.offset(), from.memory(), from.offset(), bytes);
    } else {
      work.arithmetic().reduce(cursor, sources, elements);
    }
  }
}
