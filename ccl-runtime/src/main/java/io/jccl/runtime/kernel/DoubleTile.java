package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** A tile of FLOAT64. */
final class DoubleTile extends Tile {
  private final double[] values;

  DoubleTile() {
    this(new double[BYTES / Double.BYTES]);
  }

  private DoubleTile(double[] values) {
    super(MemorySegment.ofArray(values), BuiltInType.FLOAT64);
    this.values = values;
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    double[] x = values;
    double[] y = ((DoubleTile) other).values;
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
          x[i] = Math.min(x[i], y[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < length; i++) {
          x[i] = Math.max(x[i], y[i]);
        }
      }
      default -> throw new IllegalArgumentException(op.toString());
    }
  }

  @Override
  public void scale(double factor, int count) {
    double[] x = values;
    int length = loopLength(count);
    for (int i = 0; i < length; i++) {
      x[i] *= factor;
    }
  }
}
