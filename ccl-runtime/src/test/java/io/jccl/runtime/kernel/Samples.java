package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.random.RandomGenerator;

/** Segments and elements to test with. Elements are handled as sign-extended bits. */
final class Samples {
  private static final double[] EDGES = {
    0.0,
    -0.0,
    1,
    -1,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    Float.MIN_VALUE,
    Float.MAX_VALUE,
    Double.MIN_VALUE,
    Double.MAX_VALUE
  };

  private Samples() {}

  /** Returns a segment of every class; {@code bytes} is a multiple of 8. */
  static List<MemorySegment> segments(int bytes) throws IOException {
    Path file = Files.createTempFile("jccl-kernel", null);
    try (FileChannel channel =
        FileChannel.open(
            file,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      return List.of(
          Arena.ofAuto().allocate(bytes),
          channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes, Arena.ofAuto()),
          MemorySegment.ofArray(new float[bytes / 4]),
          MemorySegment.ofArray(new double[bytes / 8]),
          MemorySegment.ofArray(new int[bytes / 4]),
          MemorySegment.ofArray(new long[bytes / 8]),
          MemorySegment.ofArray(new byte[bytes]),
          MemorySegment.ofArray(new short[bytes / 2]),
          MemorySegment.ofArray(new char[bytes / 2]));
    }
  }

  /** Returns random elements, among them many extremes, zeros and NaNs. */
  static MemorySegment elements(BuiltInType type, int count, RandomGenerator random) {
    MemorySegment elements = MemorySegment.ofArray(new byte[count * type.byteSize()]);
    for (int i = 0; i < count; i++) {
      double value =
          random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextGaussian();
      long special =
          switch (type) {
            case FLOAT32 -> Float.floatToRawIntBits((float) value);
            case FLOAT64 -> Double.doubleToRawLongBits(value);
            default -> (random.nextLong(2) << (8 * type.byteSize() - 1)) + random.nextInt(-1, 2);
          };
      set(elements, type, i, random.nextBoolean() ? special : random.nextLong());
    }
    return elements;
  }

  /** Returns an element's bits, the same for every float32, float64 or bfloat16 NaN. */
  static long get(MemorySegment from, BuiltInType type, long index) {
    long at = index * type.byteSize();
    long bits =
        switch (type.byteSize()) {
          case 1 -> from.get(JAVA_BYTE, at);
          case 2 -> from.get(JAVA_SHORT_UNALIGNED, at);
          case 4 -> from.get(JAVA_INT_UNALIGNED, at);
          default -> from.get(JAVA_LONG_UNALIGNED, at);
        };
    return switch (type) {
      case FLOAT32 -> Float.floatToIntBits(Float.intBitsToFloat((int) bits));
      case FLOAT64 -> Double.doubleToLongBits(Double.longBitsToDouble(bits));
      case BFLOAT16 -> Float.floatToIntBits(Float.intBitsToFloat((int) bits << 16)) >> 16;
      default -> bits;
    };
  }

  static void set(MemorySegment to, BuiltInType type, long index, long bits) {
    long at = index * type.byteSize();
    switch (type.byteSize()) {
      case 1 -> to.set(JAVA_BYTE, at, (byte) bits);
      case 2 -> to.set(JAVA_SHORT_UNALIGNED, at, (short) bits);
      case 4 -> to.set(JAVA_INT_UNALIGNED, at, (int) bits);
      default -> to.set(JAVA_LONG_UNALIGNED, at, bits);
    }
  }

  /** Returns the index of the first element that differs, NaN payloads aside, or -1. */
  static long firstDifference(BuiltInType type, MemorySegment expected, MemorySegment actual) {
    if (expected.mismatch(actual) >= 0) {
      for (long i = 0; i < expected.byteSize() / type.byteSize(); i++) {
        if (get(expected, type, i) != get(actual, type, i)) {
          return i;
        }
      }
    }
    return -1;
  }
}
