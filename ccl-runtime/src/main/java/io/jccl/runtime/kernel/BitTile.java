package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** A tile of any integers, for the bitwise operators. */
final class BitTile extends Tile {
  private final long[] values;
  private final int elementBytes;

  BitTile(BuiltInType type) {
    this(new long[BYTES / Long.BYTES], type);
  }

  private BitTile(long[] values, BuiltInType type) {
    super(MemorySegment.ofArray(values), type);
    this.values = values;
    this.elementBytes = type.byteSize();
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    long[] x = values;
    long[] y = ((BitTile) other).values;
    int length = loopLength(Math.ceilDiv(count * elementBytes, Long.BYTES));
    switch (op) {
      case BITWISE_AND -> {
        for (int i = 0; i < length; i++) {
          x[i] &= y[i];
        }
      }
      case BITWISE_OR -> {
        for (int i = 0; i < length; i++) {
          x[i] |= y[i];
        }
      }
      case BITWISE_XOR -> {
        for (int i = 0; i < length; i++) {
          x[i] ^= y[i];
        }
      }
      default -> throw new IllegalArgumentException(op.toString());
    }
  }
}
