package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** FLOAT8_E4M3 and FLOAT8_E5M2. A value beyond the range becomes infinity or, failing that, NaN. */
final class Float8Codec implements NarrowCodec {
  private static final int MANTISSA_BITS = Float.PRECISION - 1;
  private static final int INFINITY = 0x7F80_0000;
  private static final int NAN = 0x7F;

  /** How many of a float32's mantissa bits the format lacks. */
  private final int dropped;

  /** The code after the largest finite one. */
  private final int overflow;

  private final float leastNormal;

  /** The float32 whose last place is worth the smallest subnormal. */
  private final float rounder;

  private final float[] table = new float[256];
  private final byte[] bytes = new byte[FloatTile.LENGTH];
  private final float[] subnormals = new float[FloatTile.LENGTH];
  private final int[] bits = new int[FloatTile.LENGTH];
  private final int[] sums = new int[FloatTile.LENGTH];
  private final MemorySegment codes = MemorySegment.ofArray(bytes);
  private final MemorySegment subnormalsMemory = MemorySegment.ofArray(subnormals);
  private final MemorySegment bitsMemory = MemorySegment.ofArray(bits);
  private final MemorySegment sumsMemory = MemorySegment.ofArray(sums);

  Float8Codec(BuiltInType type) {
    boolean hasInfinity = type == BuiltInType.FLOAT8_E5M2;
    int mantissaBits = hasInfinity ? 2 : 3;
    this.dropped = MANTISSA_BITS - mantissaBits;
    this.overflow = hasInfinity ? 0x7C : NAN;
    this.leastNormal = hasInfinity ? 0x1p-14f : 0x1p-6f;
    this.rounder = Math.scalb(leastNormal, dropped);
    for (int code = 0; code <= NAN; code++) {
      int exponent = Math.max(0, (code >> mantissaBits) - 1);
      float finite =
          Math.scalb(leastNormal * (code - (exponent << mantissaBits)), exponent - mantissaBits);
      float special = code == NAN || code > overflow ? Float.NaN : Float.POSITIVE_INFINITY;
      table[code] = code < overflow ? finite : special;
      table[code + NAN + 1] = Math.copySign(table[code], -1);
    }
  }

  @Override
  public MemorySegment codes() {
    return codes;
  }

  @Override
  public void decode(float[] values, MemorySegment memory, int count) {
    for (int i = 0; i < count; i++) {
      values[i] = table[bytes[i] & 0xFF];
    }
  }

  /** A code is the sum of a part up to the least normal value, and a part beyond it. */
  @Override
  public void encode(float[] values, MemorySegment memory, int count) {
    roundSubnormals(values, count);
    Kernels.copy(sumsMemory, 0, subnormalsMemory, 0, (long) count * Float.BYTES);
    Kernels.copy(bitsMemory, 0, memory, 0, (long) count * Float.BYTES);
    addNormals(count);
    finish(count);
    pack(count);
  }

  /** The addition does the rounding, and leaves the code in the sum's last bits. */
  private void roundSubnormals(float[] values, int count) {
    float least = leastNormal;
    float addend = rounder;
    for (int i = 0; i < count; i++) {
      subnormals[i] = Math.min(Math.abs(values[i]), least) + addend;
    }
  }

  private void addNormals(int count) {
    int least = Float.floatToRawIntBits(leastNormal);
    int shift = dropped;
    int underHalf = (1 << (shift - 1)) - 1;
    for (int i = 0; i < count; i++) {
      int beyond = Math.max((bits[i] & Integer.MAX_VALUE) - least, 0);
      sums[i] = (sums[i] & NAN) + ((beyond + underHalf + (beyond >>> shift & 1)) >>> shift);
    }
  }

  private void finish(int count) {
    int most = overflow;
    for (int i = 0; i < count; i++) {
      int ifNan = (INFINITY - (bits[i] & Integer.MAX_VALUE)) >> 31 & NAN;
      sums[i] = Math.min(sums[i], most) | ifNan | (bits[i] >>> 31 << 7);
    }
  }

  private void pack(int count) {
    for (int i = 0; i < count; i++) {
      bytes[i] = (byte) sums[i];
    }
  }
}
