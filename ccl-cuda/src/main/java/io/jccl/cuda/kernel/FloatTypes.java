package io.jccl.cuda.kernel;

import io.jccl.DataType;
import io.jccl.spi.BuiltInType;
import java.util.List;

/** The types of floats.cuh. */
public final class FloatTypes {
  /** How many elements a thread takes at once. */
  public static final int LANES = 16;

  private static final List<DataType> TYPES =
      List.of(
          BuiltInType.FLOAT32,
          BuiltInType.FLOAT16,
          BuiltInType.BFLOAT16,
          BuiltInType.FLOAT8_E4M3,
          BuiltInType.FLOAT8_E5M2);

  private FloatTypes() {}

  public static int numberOf(DataType type) {
    return TYPES.indexOf(type);
  }
}
