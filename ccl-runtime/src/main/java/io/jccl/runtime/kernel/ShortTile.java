package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** A tile of INT16. */
final class ShortTile extends Tile {
  private final short[] values;

  ShortTile() {
    this(new short[BYTES / Short.BYTES]);
  }

  private ShortTile(short[] values) {
    super(MemorySegment.ofArray(values), BuiltInType.INT16);
    this.values = values;
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    short[] x = values;
    short[] y = ((ShortTile) other).values;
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
          x[i] = (short) Math.min(x[i], y[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < length; i++) {
          x[i] = (short) Math.max(x[i], y[i]);
        }
      }
      default -> throw new IllegalArgumentException(op.toString());
    }
  }

  @Override
  public void divide(int divisor, int count) {
    for (int i = 0; i < count; i++) {
      values[i] = (short) (values[i] / divisor);
    }
  }
}
