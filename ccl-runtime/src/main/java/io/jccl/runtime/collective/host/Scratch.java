package io.jccl.runtime.collective.host;

import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.Precision;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;

/** A rank's working memory. It grows to what calls need, which the chunk size bounds. */
final class Scratch implements AutoCloseable {
  private static final int LEAST_BYTES = 64 * 1024;

  private final Arena fixed = Arena.ofShared();
  private final MemorySegment tiles = fixed.allocate(Arithmetic.TILES_BYTES, 64);

  private final LruCache<Precision, Arithmetic> plain = new LruCache<>(64);
  private final LruCache<Precision, Arithmetic> padded = new LruCache<>(16);

  // Making these anew would allocate in a call.
  private final Function<Precision, Arithmetic> plainMaker = this::newPlain;
  private final Function<Precision, Arithmetic> paddedMaker = this::newPadded;

  private Arena growing = Arena.ofShared();
  private MemorySegment slots = growing.allocate(LEAST_BYTES, 64);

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

  Arithmetic arithmetic(Precision precision, boolean hasPadding) {
    return hasPadding ? padded.get(precision, paddedMaker) : plain.get(precision, plainMaker);
  }

  private Arithmetic newPlain(Precision precision) {
    return Arithmetic.of(precision, tiles);
  }

  private Arithmetic newPadded(Precision precision) {
    return new PaddedArithmetic(newPlain(precision), precision);
  }

  @Override
  public void close() {
    growing.close();
    fixed.close();
  }
}
