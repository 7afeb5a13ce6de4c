package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/**
 * A few KiB of elements in a Java array, for one thread at a time. The JIT vectorises a loop only
 * if it is over arrays and has one index for all of them. So operands are copied into tiles, which
 * stay in the first-level cache, and the result is copied out.
 */
public abstract sealed class Tile
    permits ByteTile, ShortTile, IntTile, LongTile, BitTile, FloatTile, DoubleTile {
  /** The size of a full tile. */
  public static final int BYTES = 4096;

  /**
   * Loops do at least so many elements. The JIT unrolls a loop no further than the lengths that it
   * has seen, so after some short ones it would never vectorise it.
   */
  static final int LEAST_LOOP = 64;

  final MemorySegment memory;
  private final int shift;

  Tile(MemorySegment memory, BuiltInType type) {
    this.memory = memory;
    this.shift = type.shift();
  }

  /** Returns a tile in which an operator can combine elements of a type. */
  public static Tile of(BuiltInType type, BuiltInOp op) {
    if (!op.supports(type)) {
      throw new IllegalArgumentException(op + " is for integers and cannot combine " + type + ".");
    }
    if (!op.supports(BuiltInType.FLOAT32)) {
      return new BitTile(type);
    }
    return switch (type.accumulator()) {
      case INT8, UINT8 -> new ByteTile(type);
      case INT16 -> new ShortTile();
      case INT32, UINT32 -> new IntTile(type);
      case INT64, UINT64 -> new LongTile(type);
      case FLOAT64 -> new DoubleTile();
      default -> new FloatTile(type);
    };
  }

  /** Returns the memory of its array. */
  public final MemorySegment memory() {
    return memory;
  }

  /** Returns how many elements it holds. */
  public final int capacity() {
    return BYTES >> shift;
  }

  /** Reads elements that are stored as its own type or, for floats, as the narrow one. */
  public void load(BuiltInType stored, MemorySegment from, long offset, int count) {
    Kernels.copy(memory, 0, from, offset, (long) count << shift);
  }

  /** Writes elements likewise. */
  public void store(BuiltInType stored, MemorySegment to, long offset, int count) {
    Kernels.copy(to, offset, memory, 0, (long) count << shift);
  }

  /** Sets {@code this = this op other}, for a tile of the same kind. AVG combines as SUM. */
  public abstract void combine(BuiltInOp op, Tile other, int count);

  /** Multiplies floats by a factor, which is first rounded to their type. */
  public void scale(double factor, int count) {
    throw new UnsupportedOperationException();
  }

  /** Divides integers by a positive divisor, and truncates. */
  public void divide(int divisor, int count) {
    throw new UnsupportedOperationException();
  }

  /** Gives floats the values that they would have after being stored as the narrow type. */
  public void round(int count) {
    throw new UnsupportedOperationException();
  }

  static int loopLength(int count) {
    return Math.max(count, LEAST_LOOP);
  }
}
