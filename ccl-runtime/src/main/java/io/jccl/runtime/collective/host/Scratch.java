package io.jccl.runtime.collective.host;

import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Function;

/** A communicator's working memory. It grows to what calls need, which the chunk size bounds. */
public final class Scratch implements AutoCloseable {
  static final Precision BYTES = Precision.ofMoving(Packing.of(BuiltInType.INT8));

  private static final int LEAST_BYTES = 64 * 1024;

  private final Pool pool;

  private final LruCache<Precision, Arithmetic> plain = new LruCache<>(64);
  private final LruCache<Precision, Arithmetic> padded = new LruCache<>(16);

  // Making these anew would allocate in a call.
  private final Function<Precision, Arithmetic> plainMaker = this::newPlain;
  private final Function<Precision, Arithmetic> paddedMaker = this::newPadded;

  private final Arithmetic forBytes = newPlain(BYTES);
  private Arena growing = Arena.ofShared();
  private MemorySegment slots = growing.allocate(LEAST_BYTES, 64);

  /** Keeps that of closed communicators for new ones, since freeing memory stops every thread. */
  public static final class Pool implements AutoCloseable {
    private static final int MOST_KEPT = 16;

    private final Deque<Scratch> free = new ArrayDeque<>();

    public synchronized Scratch take() {
      return free.isEmpty() ? new Scratch(this) : free.pop();
    }

    @Override
    public synchronized void close() {
      free.forEach(Scratch::free);
      free.clear();
    }

    private synchronized boolean keep(Scratch scratch) {
      return free.size() < MOST_KEPT && free.offerFirst(scratch);
    }
  }

  private Scratch(Pool pool) {
    this.pool = pool;
  }

  void reserve(long bytes) {
    if (bytes > slots.byteSize()) {
      Arena outgrown = growing;
      growing = Arena.ofShared();
      outgrown.close();
      // The margin spares a series of slowly growing calls from growing this each time.
      slots = growing.allocate(bytes + bytes / 8, 64);
    }
  }

  MemorySegment slots() {
    return slots;
  }

  Arithmetic forBytes() {
    return forBytes;
  }

  Arithmetic arithmetic(Precision precision, boolean hasPadding) {
    return hasPadding ? padded.get(precision, paddedMaker) : plain.get(precision, plainMaker);
  }

  private Arithmetic newPlain(Precision precision) {
    return Arithmetic.of(precision);
  }

  private Arithmetic newPadded(Precision precision) {
    return new PaddedArithmetic(newPlain(precision), precision);
  }

  @Override
  public void close() {
    if (slots.byteSize() > LEAST_BYTES || !pool.keep(this)) {
      free();
    }
  }

  private void free() {
    growing.close();
  }
}
