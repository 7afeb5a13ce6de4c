package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/**
 * Kernels for a few numbers, such as a loss or some counts. They take a long at a time, and are
 * done before a {@link Tile} could be loaded.
 */
final class WordKernels {
  private static final int MOST_BYTES = 4 * Long.BYTES;

  /** A cast to it spares native memory the virtual calls that arrays elsewhere in the JVM cause. */
  private static final Class<? extends MemorySegment> NATIVE = MemorySegment.NULL.getClass();

  private WordKernels() {}

  /** Returns whether a range is short enough, and made of whole ints. */
  static boolean suit(long bytes) {
    return bytes > 0 && bytes <= MOST_BYTES && (bytes & (Integer.BYTES - 1)) == 0;
  }

  /** Does {@link Kernels#combineWords}. */
  static void combine(
      BuiltInType type,
      BuiltInOp op,
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int bytes) {
    int at = 0;
    do {
      boolean half = bytes - at < Long.BYTES;
      long word = onWords(type, op, read(a, aOffset + at, half), read(b, bOffset + at, half));
      write(out, outOffset + at, half, word);
      at += Long.BYTES;
    } while (isBefore(at, bytes));
  }

  static void copy(MemorySegment out, long outOffset, MemorySegment in, long inOffset, int bytes) {
    int at = 0;
    do {
      boolean half = bytes - at < Long.BYTES;
      write(out, outOffset + at, half, read(in, inOffset + at, half));
      at += Long.BYTES;
    } while (isBefore(at, bytes));
  }

  /** An unsigned test keeps the JIT from unrolling, whose set-up would outlast so short a loop. */
  private static boolean isBefore(int at, int end) {
    return Integer.compareUnsigned(at, end) < 0;
  }

  private static long onWords(BuiltInType type, BuiltInOp op, long x, long y) {
    if (type.byteSize() == Long.BYTES) {
      return onElements(type, op, x, y);
    }
    int half = Integer.SIZE;
    long upper = onElements(type, op, x >> half, y >> half);
    long lower = onElements(type, op, x << half >> half, y << half >> half);
    return upper << half | (lower & 0xFFFF_FFFFL);
  }

  /** Takes the elements' bits, sign-extended, which keeps the unsigned order too. */
  private static long onElements(BuiltInType type, BuiltInOp op, long x, long y) {
    if (type == BuiltInType.FLOAT32) {
      // A double has over twice a float's digits, so rounding twice gives the same.
      double result = onReals(op, Float.intBitsToFloat((int) x), Float.intBitsToFloat((int) y));
      return Float.floatToRawIntBits((float) result);
    }
    if (type == BuiltInType.FLOAT64) {
      return Double.doubleToRawLongBits(
          onReals(op, Double.longBitsToDouble(x), Double.longBitsToDouble(y)));
    }
    long flip = type == BuiltInType.UINT32 || type == BuiltInType.UINT64 ? Long.MIN_VALUE : 0;
    return switch (op) {
      case SUM, AVG -> x + y;
      case PROD -> x * y;
      case MIN -> Math.min(x ^ flip, y ^ flip) ^ flip;
      case MAX -> Math.max(x ^ flip, y ^ flip) ^ flip;
      case BITWISE_AND -> x & y;
      case BITWISE_OR -> x | y;
      case BITWISE_XOR -> x ^ y;
    };
  }

  private static double onReals(BuiltInOp op, double x, double y) {
    return switch (op) {
      case PROD -> x * y;
      case MIN -> Math.min(x, y);
      case MAX -> Math.max(x, y);
      default -> x + y;
    };
  }

  private static long read(MemorySegment memory, long offset, boolean half) {
    if (NATIVE.isInstance(memory)) {
      MemorySegment known = NATIVE.cast(memory);
      return half ? known.get(JAVA_INT_UNALIGNED, offset) : known.get(JAVA_LONG_UNALIGNED, offset);
    }
    return half ? memory.get(JAVA_INT_UNALIGNED, offset) : memory.get(JAVA_LONG_UNALIGNED, offset);
  }

  private static void write(MemorySegment memory, long offset, boolean half, long word) {
    if (NATIVE.isInstance(memory)) {
      MemorySegment known = NATIVE.cast(memory);
      if (half) {
        known.set(JAVA_INT_UNALIGNED, offset, (int) word);
      } else {
        known.set(JAVA_LONG_UNALIGNED, offset, word);
      }
    } else if (half) {
      memory.set(JAVA_INT_UNALIGNED, offset, (int) word);
    } else {
      memory.set(JAVA_LONG_UNALIGNED, offset, word);
    }
  }
}
