package io.jccl;

import io.jccl.spi.BuiltInType;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemoryLayout;
import java.util.List;

/**
 * The type of a buffer's elements. Integers wrap on overflow. Floats narrower than 32 bits are
 * reduced in float32 and rounded once, to nearest even. Immutable. Compare types with {@code
 * equals}; more may be added.
 */
public sealed interface DataType permits BuiltInType, RecordType {

  /** A {@code byte}. */
  DataType INT8 = BuiltInType.INT8;

  /** A {@code byte}, taken as unsigned. */
  DataType UINT8 = BuiltInType.UINT8;

  /** A {@code short}. */
  DataType INT16 = BuiltInType.INT16;

  /** An {@code int}. */
  DataType INT32 = BuiltInType.INT32;

  /** An {@code int}, taken as unsigned. */
  DataType UINT32 = BuiltInType.UINT32;

  /** A {@code long}. */
  DataType INT64 = BuiltInType.INT64;

  /** A {@code long}, taken as unsigned. */
  DataType UINT64 = BuiltInType.UINT64;

  /** IEEE 754 binary16. */
  DataType FLOAT16 = BuiltInType.FLOAT16;

  /** The upper half of a float32. */
  DataType BFLOAT16 = BuiltInType.BFLOAT16;

  /** A {@code float}. */
  DataType FLOAT32 = BuiltInType.FLOAT32;

  /** A {@code double}. */
  DataType FLOAT64 = BuiltInType.FLOAT64;

  /** OCP's 8-bit float without infinities: a result beyond its largest value, 448, is NaN. */
  DataType FLOAT8_E4M3 = BuiltInType.FLOAT8_E4M3;

  /** OCP's 8-bit float with float16's range: a result beyond it is infinite. */
  DataType FLOAT8_E5M2 = BuiltInType.FLOAT8_E5M2;

  /** Returns the types declared here. */
  static List<DataType> builtIn() {
    return List.of(BuiltInType.values());
  }

  /**
   * Returns the type of records, or of strided data, in host memory. Padding is neither read nor
   * written, and a buffer may end without its last element's. So a matrix's column is a value
   * followed by the rest of the row as padding, in a segment that starts at the column's top.
   *
   * <p>Two types match if they have the same values in the same order, whatever their padding and
   * names; a single number matches its built-in type. The built-in operators work value by value on
   * records of numbers, of one type or several.
   *
   * @throws IllegalArgumentException if the layout has an address, a union, no value, or over 4096
   *     bytes of values
   */
  static DataType of(MemoryLayout layout) {
    return new RecordType(layout);
  }

  /** Returns the size of one element. */
  int byteSize();

  /** Returns whether the elements are floating-point numbers. */
  boolean isFloatingPoint();
}
