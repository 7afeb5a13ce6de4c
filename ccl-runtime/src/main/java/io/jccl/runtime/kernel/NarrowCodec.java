package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;

/**
 * Converts between a tile's floats and the codes of a narrow float, rounding to nearest even. The
 * JIT does not vectorise {@link Float#intBitsToFloat} or its reverse, so a copy of the bytes does
 * that.
 */
sealed interface NarrowCodec permits Float16Codec, Bfloat16Codec, Float8Codec {
  static NarrowCodec of(BuiltInType type) {
    return switch (type) {
      case FLOAT16 -> new Float16Codec();
      case BFLOAT16 -> new Bfloat16Codec();
      default -> new Float8Codec(type);
    };
  }

  /** Returns the memory of its codes. */
  MemorySegment codes();

  /** Sets floats from the codes. The memory is that of the array. */
  void decode(float[] values, MemorySegment memory, int count);

  /** Sets the codes from floats. */
  void encode(float[] values, MemorySegment memory, int count);
}
