package io.jccl.spi;

import io.jccl.DataType;
import java.util.Arrays;

/**
 * An element as it travels: its values, without padding.
 *
 * @param lane the type of all the values or, if they differ, INT8
 * @param lanes how many of those make an element
 * @param name lists the values; in braces unless they are numbers of one type
 */
public record Packing(BuiltInType lane, int lanes, String name) {
  private static final Packing[] BUILT_IN =
      Arrays.stream(BuiltInType.values())
          .map(type -> new Packing(type, 1, type.name()))
          .toArray(Packing[]::new);

  public static Packing of(DataType type) {
    return type instanceof RecordType record
        ? record.packing()
        : BUILT_IN[((BuiltInType) type).ordinal()];
  }

  /** Returns whether the element is one or more numbers of the lane's type. */
  public boolean isUniform() {
    return lanes == 1 || name.charAt(0) != '{';
  }

  /** Returns whether enough elements of the two hold the same values in the same order. */
  public boolean hasValuesOf(Packing other) {
    return isUniform() ? other.isUniform() && lane == other.lane : equals(other);
  }

  public int bytes() {
    return lanes << lane.shift();
  }

  @Override
  public String toString() {
    return name;
  }
}
