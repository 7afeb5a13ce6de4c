package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** A tile of INT8 or UINT8. */
final class ByteTile extends Tile {
  private final byte[] values;

  /** Undoes the extension of the sign for the unsigned type. */
  private final int mask;

  ByteTile(BuiltInType type) {
    this(new byte[BYTES], type);
  }

  private ByteTile(byte[] values, BuiltInType type) {
    super(MemorySegment.ofArray(values), type);
    this.values = values;
    this.mask = type == BuiltInType.UINT8 ? 0xFF : -1;
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    byte[] x = values;
    byte[] y = ((ByteTile) other).values;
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
          x[i] = (byte) Math.min(x[i] & mask, y[i] & mask);
        }
      }
      case MAX -> {
        for (int i = 0; i < length; i++) {
          x[i] = (byte) Math.max(x[i] & mask, y[i] & mask);
        }
      }
      default -> throw new IllegalArgumentException(op.toString());
    }
  }

  @Override
  public void divide(int divisor, int count) {
    for (int i = 0; i < count; i++) {
      values[i] = (byte) ((values[i] & mask) / divisor);
    }
  }
}
