package io.jccl;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Views NIO's buffers, which are big-endian unless told otherwise. */
final class NioBuffers {
  private NioBuffers() {}

  static Buffer view(java.nio.Buffer nio) {
    return switch (nio) {
      case ByteBuffer bytes -> view(bytes, DataType.INT8);
      case ShortBuffer shorts -> view(nio, shorts.order(), DataType.INT16);
      case IntBuffer ints -> view(nio, ints.order(), DataType.INT32);
      case LongBuffer longs -> view(nio, longs.order(), DataType.INT64);
      case FloatBuffer floats -> view(nio, floats.order(), DataType.FLOAT32);
      case DoubleBuffer doubles -> view(nio, doubles.order(), DataType.FLOAT64);
      default -> throw new IllegalArgumentException("A CharBuffer does not hold numbers.");
    };
  }

  static Buffer view(ByteBuffer bytes, DataType type) {
    // A record's layout gives the order of its values.
    boolean hasOrder = type instanceof BuiltInType && type.byteSize() > 1;
    return view(bytes, hasOrder ? bytes.order() : ByteOrder.nativeOrder(), type);
  }

  private static Buffer view(java.nio.Buffer nio, ByteOrder order, DataType type) {
    require(
        order.equals(ByteOrder.nativeOrder()),
        "The buffer's %s numbers are %s. Call order(ByteOrder.nativeOrder()) on its ByteBuffer before filling it.",
        type,
        order);
    return Buffer.of(MemorySegment.ofBuffer(nio), type);
  }
}
