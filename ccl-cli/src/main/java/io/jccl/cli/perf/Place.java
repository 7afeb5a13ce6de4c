package io.jccl.cli.perf;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Locale;

/** Where the buffers of a measurement lie. */
public enum Place {
  NATIVE,
  HEAP,
  SHARED,
  DEVICE;

  private static final int PAGE = 4096;

  Buffer allocate(Communicator comm, Arena arena, BuiltInType type, long count) {
    try {
      return switch (this) {
        case NATIVE -> Buffer.of(arena.allocate(count * type.byteSize(), PAGE), type);
        case HEAP -> Buffer.of(array(type, count), type);
        case SHARED -> comm.allocate(type, count);
        case DEVICE -> comm.device().allocate(type, count);
      };
    } catch (OutOfMemoryError full) {
      throw new JcclException(
          "There is no room for a %s buffer of %s bytes. Lower -e%s."
              .formatted(this, count * type.byteSize(), this == HEAP ? ", or raise -J-Xmx" : ""),
          full);
    }
  }

  /** Uses the kind of array that a program would, since the JIT compiles each differently. */
  private static MemorySegment array(BuiltInType type, long count) {
    if (count > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "A Java array cannot hold %s elements. Use --buffers native.".formatted(count));
    }
    int length = (int) count;
    return switch (type) {
      case INT8, UINT8, FLOAT8_E4M3, FLOAT8_E5M2 -> MemorySegment.ofArray(new byte[length]);
      case INT16, FLOAT16, BFLOAT16 -> MemorySegment.ofArray(new short[length]);
      case INT32, UINT32 -> MemorySegment.ofArray(new int[length]);
      case INT64, UINT64 -> MemorySegment.ofArray(new long[length]);
      case FLOAT32 -> MemorySegment.ofArray(new float[length]);
      case FLOAT64 -> MemorySegment.ofArray(new double[length]);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
