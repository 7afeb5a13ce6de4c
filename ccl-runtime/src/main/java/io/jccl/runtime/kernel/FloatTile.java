package io.jccl.runtime.kernel;

import static java.util.Objects.requireNonNull;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tile of FLOAT32, in which the narrow floats are reduced too. */
public final class FloatTile extends Tile {
  /** How many elements it holds. */
  public static final int LENGTH = BYTES / Float.BYTES;

  private final float[] values;
  private final @Nullable NarrowCodec codec;

  /** Makes a tile that can also load and store a type, if that is a narrow float. */
  public FloatTile(BuiltInType type) {
    this(new float[LENGTH], type);
  }

  private FloatTile(float[] values, BuiltInType type) {
    super(MemorySegment.ofArray(values), BuiltInType.FLOAT32);
    this.values = values;
    this.codec = type.isNarrowFloat() ? NarrowCodec.of(type) : null;
  }

  @Override
  public void load(BuiltInType stored, MemorySegment from, long offset, int count) {
    if (stored == BuiltInType.FLOAT32) {
      super.load(stored, from, offset, count);
    } else {
      Kernels.copy(requireNonNull(codec).codes(), 0, from, offset, (long) count << stored.shift());
      codec.decode(values, memory, loopLength(count));
    }
  }

  @Override
  public void store(BuiltInType stored, MemorySegment to, long offset, int count) {
    if (stored == BuiltInType.FLOAT32) {
      super.store(stored, to, offset, count);
    } else if (count << stored.shift() >= NativeKernels.LEAST_BYTES
        && NativeKernels.narrowsTo(stored)) {
      NativeKernels.toBfloat16(to, offset, memory, count);
    } else {
      requireNonNull(codec).encode(values, memory, loopLength(count));
      Kernels.copy(to, offset, codec.codes(), 0, (long) count << stored.shift());
    }
  }

  @Override
  public void round(int count) {
    requireNonNull(codec).encode(values, memory, loopLength(count));
    codec.decode(values, memory, loopLength(count));
  }

  @Override
  public void combine(BuiltInOp op, Tile other, int count) {
    float[] x = values;
    float[] y = ((FloatTile) other).values;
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
    setScaled(this, (float) factor, count);
  }

  /** Sets {@code this = factor * other}. */
  public void setScaled(FloatTile other, float factor, int count) {
    float[] x = values;
    float[] y = other.values;
    int length = loopLength(count);
    for (int i = 0; i < length; i++) {
      x[i] = factor * y[i];
    }
  }

  /** Sets {@code this += factor * other}, and rounds the product first. */
  public void addScaled(FloatTile other, float factor, int count) {
    float[] x = values;
    float[] y = other.values;
    int length = loopLength(count);
    for (int i = 0; i < length; i++) {
      x[i] += factor * y[i];
    }
  }

  /** Likewise for stored elements, which may pass through the other tile. */
  public void addScaled(
      FloatTile via, float factor, BuiltInType stored, MemorySegment from, long offset, int count) {
    if (count << stored.shift() >= NativeKernels.LEAST_BYTES && NativeKernels.addsScaled(stored)) {
      NativeKernels.addScaled(memory, factor, stored, from, offset, count);
    } else {
      via.load(stored, from, offset, count);
      addScaled(via, factor, count);
    }
  }

  public void fill(float value, int count) {
    Arrays.fill(values, 0, count, value);
  }

  /** Returns the dot product. It keeps four sums, since each addition waits for the one before. */
  public double dot(FloatTile other, int count) {
    float[] a = values;
    float[] b = other.values;
    double first = 0;
    double second = 0;
    double third = 0;
    double fourth = 0;
    int i = 0;
    for (; i + 3 < count; i += 4) {
      first += (double) a[i] * b[i];
      second += (double) a[i + 1] * b[i + 1];
      third += (double) a[i + 2] * b[i + 2];
      fourth += (double) a[i + 3] * b[i + 3];
    }
    for (; i < count; i++) {
      first += (double) a[i] * b[i];
    }
    return first + second + third + fourth;
  }
}
