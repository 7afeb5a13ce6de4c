package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.jccl.Buffer;
import io.jccl.DataType;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/** Reads the elements of aligned buffers as Java's numbers. */
final class Numbers {
  private Numbers() {}

  static LongUnaryOperator longs(Buffer buffer) {
    DataType type = buffer.type();
    require(
        DataType.builtIn().contains(type) && !type.isFloatingPoint(),
        "An element of %s is no Java number of that kind.",
        type);
    MemorySegment memory = buffer.segment();
    boolean unsigned = List.of(DataType.UINT8, DataType.UINT32).contains(type);
    long mask = unsigned ? (1L << (8 * type.byteSize())) - 1 : -1;
    return switch (type.byteSize()) {
      case 1 -> index -> memory.get(JAVA_BYTE, index) & mask;
      case 2 -> index -> memory.getAtIndex(JAVA_SHORT, index);
      case 4 -> index -> memory.getAtIndex(JAVA_INT, index) & mask;
      default -> index -> memory.getAtIndex(JAVA_LONG, index);
    };
  }

  static LongToDoubleFunction doubles(Buffer buffer) {
    MemorySegment memory = buffer.segment();
    if (buffer.type().equals(DataType.FLOAT32)) {
      return index -> memory.getAtIndex(JAVA_FLOAT, index);
    }
    require(
        buffer.type().equals(DataType.FLOAT64),
        "An element of %s is neither a float nor a double.",
        buffer.type());
    return index -> memory.getAtIndex(JAVA_DOUBLE, index);
  }
}
