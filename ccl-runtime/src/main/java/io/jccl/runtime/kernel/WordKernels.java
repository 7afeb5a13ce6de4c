package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.function.LongBinaryOperator;

/**
 * Kernels for a few numbers, such as a loss or some counts. They take a long at a time, and are
 * done sooner than one of the {@link KernelSpecializer} is entered. Their loops test as unsigned
 * for the reason that {@link ScalarLoop} gives.
 */
final class WordKernels {
  private static final int MOST_BYTES = 4 * Long.BYTES;

  /**
   * A cast to it spares native memory the virtual calls that {@link KernelSpecializer} tells of.
   */
  private static final Class<? extends MemorySegment> NATIVE = SegmentClasses.numbered(0);

  private WordKernels() {}

  /** Returns whether a range is short enough, and made of whole ints. */
  static boolean suit(long bytes) {
    return bytes > 0 && bytes <= MOST_BYTES && (bytes & (Integer.BYTES - 1)) == 0;
  }

  static void copy(MemorySegment out, long outOffset, MemorySegment in, long inOffset, int bytes) {
    int at = 0;
    do {
      boolean half = bytes - at < Long.BYTES;
      write(out, outOffset + at, half, read(in, inOffset + at, half));
      at += Long.BYTES;
    } while (Integer.compareUnsigned(at, bytes) < 0);
  }

  /** Returns an operation, on elements of four or eight bytes, as a function of whole longs. */
  static LongBinaryOperator functionOf(ElementOperation operation) {
    LongBinaryOperator each = ScalarArithmetic.of(operation);
    if (operation.inBytes() == Long.BYTES) {
      return each;
    }
    return (x, y) ->
        (each.applyAsLong(x >> Integer.SIZE, y >> Integer.SIZE) << Integer.SIZE)
            | Integer.toUnsignedLong(lowHalf(each.applyAsLong(lowHalf(x), lowHalf(y))));
  }

  /** Does {@link Combiner#combine} with such a function. */
  static void combine(
      LongBinaryOperator function,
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
      combineWord(function, out, outOffset + at, a, aOffset + at, b, bOffset + at, half);
      at += Long.BYTES;
    } while (Integer.compareUnsigned(at, bytes) < 0);
  }

  /**
   * A separate method, because the JIT takes several times as long to compile these accesses inside
   * a loop.
   */
  private static void combineWord(
      LongBinaryOperator function,
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      boolean half) {
    long word = function.applyAsLong(read(a, aOffset, half), read(b, bOffset, half));
    write(out, outOffset, half, word);
  }

  private static int lowHalf(long word) {
    return (int) word;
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
        known.set(JAVA_INT_UNALIGNED, offset, lowHalf(word));
      } else {
        known.set(JAVA_LONG_UNALIGNED, offset, word);
      }
    } else if (half) {
      memory.set(JAVA_INT_UNALIGNED, offset, lowHalf(word));
    } else {
      memory.set(JAVA_LONG_UNALIGNED, offset, word);
    }
  }
}
