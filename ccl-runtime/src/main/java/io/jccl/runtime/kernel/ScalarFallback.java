package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.LongBinaryOperator;

/**
 * Stands in for a vector loop that the JIT has yet to compile. It works on copies in arrays, which
 * even the first compiler makes fast, whereas each access to a segment is a dozen calls deep.
 */
final class ScalarFallback {
  private static final int TILE = 1024;

  private final LongBinaryOperator function;
  private final int inBytes;
  private final int outBytes;
  private final boolean readsB;

  /** The function is of elements' bits, like those of {@link ScalarArithmetic}. */
  ScalarFallback(ElementOperation operation, LongBinaryOperator function) {
    this.function = function;
    this.inBytes = operation.inBytes();
    this.outBytes = operation.outBytes();
    this.readsB = operation.readsB();
  }

  /** Does {@link Loop#run} on all the elements from {@code first}. */
  void run(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int first,
      int count,
      long operand) {
    long[] xs = new long[TILE * inBytes / Long.BYTES];
    long[] ys = new long[xs.length];
    long[] results = new long[TILE * outBytes / Long.BYTES];
    Arrays.fill(ys, operand);
    for (long done = first; done < count; done += TILE) {
      long piece = Math.min(TILE, count - done);
      long bytes = piece * inBytes;
      MemorySegment.copy(a, aOffset + done * inBytes, MemorySegment.ofArray(xs), 0, bytes);
      if (readsB) {
        MemorySegment.copy(b, bOffset + done * inBytes, MemorySegment.ofArray(ys), 0, bytes);
      }
      apply(results, xs, ys, (int) piece);
      MemorySegment.copy(
          MemorySegment.ofArray(results), 0, out, outOffset + done * outBytes, piece * outBytes);
    }
  }

  /** Words are little-endian, as for the vector loops. A shift counts only its lowest six bits. */
  private void apply(long[] results, long[] xs, long[] ys, int count) {
    int inBits = inBytes * Byte.SIZE;
    int outBits = outBytes * Byte.SIZE;
    long result = 0;
    for (int i = 0; i < count; i++) {
      int in = i * inBits;
      int out = i * outBits;
      long x = (xs[in >> 6] << -(in + inBits)) >> -inBits;
      long y = (ys[in >> 6] << -(in + inBits)) >> -inBits;
      long bits = function.applyAsLong(x, y) & (-1L >>> -outBits);
      result = (result & ((1L << out) - 1)) | (bits << out);
      results[out >> 6] = result;
    }
  }
}
