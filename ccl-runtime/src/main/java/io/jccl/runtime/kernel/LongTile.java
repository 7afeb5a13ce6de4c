package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** A tile of INT64 or UINT64. */
final class LongTile extends Tile {
  private final long[] values;

  /** The top bit for an unsigned type, whose order it makes the signed one; else 0. */
  private final long flip;

  LongTile(BuiltInType type) {
    this(new long[BYTES / Long.BYTES], type);
  }

  private LongTile(long[] values, BuiltInType type) {
    super(MemorySegment.ofArray(values), type);
    this.values = values;
    this.flip = type == BuiltInType.UINT64 ? Long.MIN_VALUE : 0;
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    long[] x = values;
    long[] y = ((LongTile) other).values;
    int length = loopLength(count);
    switch (op) {
      case SUM, AVG -> {
        for (int i = 0; i < length; i++) {
          x[i] += y[i];
        }
      }
      case PROD -> {
        for (int i = 0; i < length; i++) {
          x[i] *= y[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < length; i++) {
          x[i] = Math.min(x[i] ^ flip, y[i] ^ flip) ^ flip;
        }
      }
      case MAX -> {
        for (int i = 0; i < length; i++) {
          x[i] = Math.max(x[i] ^ flip, y[i] ^ flip) ^ flip;
        }
      }
      default -> throw new IllegalArgumentException(op.toString());
    }
  }

  @Override
  public void divide(int divisor, int count) {
    for (int i = 0; i < count; i++) {
      values[i] = flip == 0 ? values[i] / divisor : Long.divideUnsigned(values[i], divisor);
    }
  }
}
