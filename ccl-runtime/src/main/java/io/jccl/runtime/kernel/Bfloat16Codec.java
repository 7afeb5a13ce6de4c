package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;

/**
 * BFLOAT16, whose code is the upper half of a float32. The JIT vectorises conversions between int
 * and long, but not from short, so an int holds two codes and a long two floats.
 */
final class Bfloat16Codec implements NarrowCodec {
  /** Multiplies a word into both halves of a long. */
  private static final long BOTH = 0x1_0000_0001L;

  private static final long SIGNS = 0x8000_0000_8000_0000L;
  private static final long UPPER_HALVES = 0xFFFF_0000_FFFF_0000L;

  private final int[] pairs = new int[FloatTile.LENGTH / 2];
  private final long[] floats = new long[FloatTile.LENGTH / 2];
  private final MemorySegment codes = MemorySegment.ofArray(pairs);
  private final MemorySegment wide = MemorySegment.ofArray(floats);

  @Override
  public MemorySegment codes() {
    return codes;
  }

  @Override
  public void decode(float[] values, MemorySegment memory, int count) {
    widen(pairs, floats, (count + 1) / 2);
    Kernels.copy(memory, 0, wide, 0, (long) count * Float.BYTES);
  }

  @Override
  public void encode(float[] values, MemorySegment memory, int count) {
    Kernels.copy(wide, 0, memory, 0, (long) count * Float.BYTES);
    round(floats, (count + 1) / 2);
    narrow(floats, pairs, (count + 1) / 2);
  }

  private static void widen(int[] from, long[] to, int length) {
    for (int i = 0; i < length; i++) {
      long pair = from[i];
      to[i] = (pair << 32 & 0xFFFF_0000_0000_0000L) | (pair << 16 & 0xFFFF_0000L);
    }
  }

  /** A NaN becomes the code with all bits set but for its sign. */
  private static void round(long[] floats, int length) {
    for (int i = 0; i < length; i++) {
      long magnitudes = floats[i] & ~SIGNS;
      long nans = (magnitudes + 0x007F_FFFFL * BOTH) & SIGNS;
      long rounded = magnitudes + 0x7FFFL * BOTH + (magnitudes >>> 16 & BOTH);
      floats[i] =
          (floats[i] & SIGNS) | ((rounded | (nans - (nans >>> 15))) & UPPER_HALVES & ~SIGNS);
    }
  }

  private static void narrow(long[] from, int[] to, int length) {
    for (int i = 0; i < length; i++) {
      to[i] = (int) (from[i] >>> 32 | from[i] >>> 16);
    }
  }
}
