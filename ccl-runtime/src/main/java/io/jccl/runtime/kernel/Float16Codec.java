package io.jccl.runtime.kernel;

import java.lang.foreign.MemorySegment;

/** FLOAT16, for which processors have instructions. */
final class Float16Codec implements NarrowCodec {
  private final short[] halves = new short[FloatTile.LENGTH];
  private final MemorySegment codes = MemorySegment.ofArray(halves);

  @Override
  public MemorySegment codes() {
    return codes;
  }

  @Override
  public void decode(float[] values, MemorySegment memory, int count) {
    for (int i = 0; i < count; i++) {
      values[i] = Float.float16ToFloat(halves[i]);
    }
  }

  @Override
  public void encode(float[] values, MemorySegment memory, int count) {
    for (int i = 0; i < count; i++) {
      halves[i] = Float.floatToFloat16(values[i]);
    }
  }
}
