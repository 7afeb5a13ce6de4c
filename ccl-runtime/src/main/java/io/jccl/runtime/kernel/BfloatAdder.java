package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** Adds bfloat16 in {@link VectorBfloatLoop}. */
final class BfloatAdder implements NarrowAdder {
  private static final int STRIP = 32 * 1024;

  /** Shorter runs are not worth getting another loop compiled. */
  private static final int LEAST = 256;

  private static final ElementOperation SUM =
      new ElementOperation(ElementOperation.Kind.COMBINE, BuiltInType.BFLOAT16, BuiltInOp.SUM);

  private final WarmupGate loop;
  private final int factor;

  /** A separate class, so that the vector loop is loaded only if it can run. */
  private static final class Shared {
    static final KernelSpecializer LOOPS = new KernelSpecializer(VectorBfloatLoop.class, SUM);
  }

  BfloatAdder(float factor) {
    this.loop = new WarmupGate(Shared.LOOPS, SUM, (x, y) -> sum((int) x, (int) y, factor));
    this.factor = Float.floatToRawIntBits(factor);
  }

  @Override
  public long add(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count) {
    long done = 0;
    while (count - done >= LEAST) {
      long at = done * Short.BYTES;
      int strip = (int) Math.min(STRIP, count - done);
      done += loop.run(out, outOffset + at, a, aOffset + at, b, bOffset + at, strip, factor);
    }
    return done;
  }

  /** Rounds as the vector loop does, so that even a NaN has the same bits on every rank. */
  private static int sum(int x, int y, float factor) {
    float sum = Float.intBitsToFloat(x << Short.SIZE) + Float.intBitsToFloat(y << Short.SIZE);
    int bits = Float.floatToRawIntBits(sum * factor);
    return (bits + VectorBfloatLoop.UNDER_HALF + ((bits >>> Short.SIZE) & 1)) >>> Short.SIZE;
  }
}
