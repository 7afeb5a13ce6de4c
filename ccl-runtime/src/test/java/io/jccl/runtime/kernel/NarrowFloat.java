package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInType;

/**
 * A float format of 8 or 16 bits, and its conversions one value at a time, as a reference. A
 * <em>code</em> is a value's bits in this format.
 *
 * @param signShift how far the sign lies below a float32's
 * @param dropped how many of a float32's mantissa bits the format lacks
 * @param rebias the difference of the exponent biases, at the place of a float32's exponent
 * @param overflow the code after the largest finite one: infinity or, failing that, NaN
 * @param nan the code with every bit set but the sign
 * @param leastNormal the smallest positive normal value
 * @param rounder the float32 whose last place is worth the smallest subnormal
 */
record NarrowFloat(
    int signShift,
    int dropped,
    int rebias,
    int overflow,
    int nan,
    float leastNormal,
    float rounder) {
  /** The bits of float32's infinity, which are also the mask of its exponent. */
  static final int INFINITY = 0x7f80_0000;

  private static final int MANTISSA_BITS = Float.PRECISION - 1;

  static NarrowFloat of(BuiltInType type) {
    return switch (type) {
      case FLOAT16 -> of(5, 10, 0x7c00);
      case BFLOAT16 -> of(8, 7, 0x7f80);
      case FLOAT8_E4M3 -> of(4, 3, 0x7f);
      case FLOAT8_E5M2 -> of(5, 2, 0x7c);
      default -> throw new IllegalArgumentException(type + " is not a narrow float.");
    };
  }

  private static NarrowFloat of(int exponentBits, int mantissaBits, int overflow) {
    int magnitudeBits = exponentBits + mantissaBits;
    int bias = (1 << (exponentBits - 1)) - 1;
    int dropped = MANTISSA_BITS - mantissaBits;
    return new NarrowFloat(
        Integer.SIZE - 1 - magnitudeBits,
        dropped,
        (Float.MAX_EXPONENT - bias) << MANTISSA_BITS,
        overflow,
        (1 << magnitudeBits) - 1,
        Math.scalb(1f, 1 - bias),
        Math.scalb(1f, 1 - bias + dropped));
  }

  /** Returns whether the exponent is float32's, so that subnormals and overflow need no care. */
  boolean hasFullRange() {
    return rebias == 0;
  }

  /** Returns the value of the code in the low bits; the bits above it are ignored. */
  float widen(int code) {
    if (hasFullRange()) {
      return Float.intBitsToFloat(code << signShift);
    }
    int magnitude = code & nan;
    int bits = (magnitude << dropped) + rebias;
    if (magnitude >= overflow) {
      bits |= INFINITY;
    } else if (Float.intBitsToFloat(bits) < leastNormal) {
      float offset = Float.intBitsToFloat(Float.floatToRawIntBits(rounder) + magnitude);
      bits = Float.floatToRawIntBits(offset - rounder);
    }
    return Float.intBitsToFloat(bits | ((code << signShift) & Integer.MIN_VALUE));
  }

  /** Returns the code of the nearest value, or the even one of two that are as near. */
  int narrow(float value) {
    int sign = (Float.floatToRawIntBits(value) & Integer.MIN_VALUE) >>> signShift;
    float magnitude = Math.abs(value);
    if (Float.isNaN(value)) {
      return sign | nan;
    }
    if (magnitude < leastNormal) {
      // The addition does the rounding, and leaves the code in the sum's last bits.
      return sign
          | (Float.floatToRawIntBits(magnitude + rounder) - Float.floatToRawIntBits(rounder));
    }
    int bits = Float.floatToRawIntBits(magnitude);
    int odd = (bits >>> dropped) & 1;
    return sign | Math.min((bits - rebias + underHalf() + odd) >>> dropped, overflow);
  }

  /** Returns just under half of the last place kept, so that a tie carries only if it is odd. */
  int underHalf() {
    return (1 << (dropped - 1)) - 1;
  }
}
