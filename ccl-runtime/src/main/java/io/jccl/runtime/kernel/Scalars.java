package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/** Single values of a record, whose types are Java's numbers. */
final class Scalars {
  private Scalars() {}

  static double real(BuiltInType type, MemorySegment memory, long at) {
    return type == BuiltInType.FLOAT32
        ? memory.get(JAVA_FLOAT_UNALIGNED, at)
        : memory.get(JAVA_DOUBLE_UNALIGNED, at);
  }

  static void setReal(BuiltInType type, MemorySegment memory, long at, double value) {
    if (type == BuiltInType.FLOAT32) {
      memory.set(JAVA_FLOAT_UNALIGNED, at, (float) value);
    } else {
      memory.set(JAVA_DOUBLE_UNALIGNED, at, value);
    }
  }

  static long integer(BuiltInType type, MemorySegment memory, long at) {
    return switch (type.byteSize()) {
      case 1 -> memory.get(JAVA_BYTE, at);
      case 2 -> memory.get(JAVA_SHORT_UNALIGNED, at);
      case 4 -> memory.get(JAVA_INT_UNALIGNED, at);
      default -> memory.get(JAVA_LONG_UNALIGNED, at);
    };
  }

  static void setInteger(BuiltInType type, MemorySegment memory, long at, long value) {
    switch (type.byteSize()) {
      case 1 -> memory.set(JAVA_BYTE, at, (byte) value);
      case 2 -> memory.set(JAVA_SHORT_UNALIGNED, at, (short) value);
      case 4 -> memory.set(JAVA_INT_UNALIGNED, at, (int) value);
      default -> memory.set(JAVA_LONG_UNALIGNED, at, value);
    }
  }
}
