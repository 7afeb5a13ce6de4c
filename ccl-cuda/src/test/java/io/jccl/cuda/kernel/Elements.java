package io.jccl.cuda.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.jccl.runtime.kernel.FloatTile;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;

/** Elements to test with. */
final class Elements {
  private static final Map<BuiltInType, FloatTile> TILES =
      Arrays.stream(BuiltInType.values()).collect(Collectors.toMap(type -> type, FloatTile::new));

  private static final double[] EDGES = {
    0.0,
    -0.0,
    0.0,
    -0.0,
    1,
    -1,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    Float.MIN_VALUE,
    -Float.MIN_NORMAL,
    Float.MAX_VALUE,
    Double.MIN_VALUE,
    Double.MAX_VALUE
  };
  private static final byte[] EDGE_BYTES = {0, 0, 1, -1, -1, Byte.MIN_VALUE, Byte.MAX_VALUE};

  private Elements() {}

  /** Mixes edge cases and arbitrary bits with, for floats, values near enough to round in a sum. */
  static void fill(
      MemorySegment elements, BuiltInType type, double oddShare, RandomGenerator random) {
    MemorySegment single = MemorySegment.ofArray(new float[1]);
    for (long at = 0; at < elements.byteSize(); at += type.byteSize()) {
      boolean odd = random.nextDouble() < oddShare;
      if (!type.isFloatingPoint() || (odd && random.nextBoolean())) {
        for (int i = 0; i < type.byteSize(); i++) {
          int bits = odd ? EDGE_BYTES[random.nextInt(EDGE_BYTES.length)] : random.nextInt();
          elements.set(
              JAVA_BYTE, at + i, (byte) (type.isFloatingPoint() ? random.nextInt() : bits));
        }
        continue;
      }
      double value = odd ? EDGES[random.nextInt(EDGES.length)] : random.nextDouble(-2.5, 2.5);
      switch (type) {
        case FLOAT64 -> elements.set(JAVA_DOUBLE_UNALIGNED, at, value);
        case FLOAT32 -> elements.set(JAVA_FLOAT_UNALIGNED, at, (float) value);
        default -> {
          single.set(JAVA_FLOAT_UNALIGNED, 0, (float) value);
          TILES.get(type).load(BuiltInType.FLOAT32, single, 0, 1);
          TILES.get(type).store(type, elements, at, 1);
        }
      }
    }
  }

  static boolean isNan(MemorySegment elements, long at, BuiltInType type) {
    if (type.isNarrowFloat()) {
      float[] single = new float[1];
      TILES.get(type).load(type, elements, at, 1);
      TILES.get(type).store(BuiltInType.FLOAT32, MemorySegment.ofArray(single), 0, 1);
      return Float.isNaN(single[0]);
    }
    return switch (type) {
      case FLOAT64 -> Double.isNaN(elements.get(JAVA_DOUBLE_UNALIGNED, at));
      case FLOAT32 -> Float.isNaN(elements.get(JAVA_FLOAT_UNALIGNED, at));
      default -> false;
    };
  }
}
