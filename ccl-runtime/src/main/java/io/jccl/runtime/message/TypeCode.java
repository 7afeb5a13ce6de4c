package io.jccl.runtime.message;

import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;

/**
 * A {@link Packing} in 29 bits: a hash of its name, or 0 if it is uniform; its lanes less one; and
 * its lane's type.
 */
final class TypeCode {
  private static final BuiltInType[] LANES = BuiltInType.values();

  private TypeCode() {}

  static int of(Packing packing) {
    int hash = packing.isUniform() ? 0 : 1 + Math.floorMod(packing.name().hashCode(), 4093);
    return hash << 17 | (packing.lanes() - 1) << 5 | packing.lane().ordinal();
  }

  /** Returns whether so many bytes of one type are whole elements of another. */
  static boolean matches(int sent, long bytes, int wanted) {
    boolean sameNumbers = (sent | wanted) >> 17 == 0 && laneOf(sent) == laneOf(wanted);
    return sent == wanted || (sameNumbers && bytes % elementBytes(wanted) == 0);
  }

  static int elementBytes(int code) {
    return ((code >> 5 & 4095) + 1) << laneOf(code).shift();
  }

  static String describe(int code) {
    return code >> 5 == 0 ? laneOf(code).name() : "a record of " + elementBytes(code) + " bytes";
  }

  private static BuiltInType laneOf(int code) {
    return LANES[(code & 31) % LANES.length];
  }
}
