package io.jccl.runtime.p2p;

import io.jccl.runtime.call.Signature;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;

/**
 * A {@link Packing} in a word: a hash of its name, or 0 if it is uniform; its lanes less one; and
 * its lane's type. A header has room for all but the hash, which goes ahead as a {@link
 * FrameKind#TYPE}.
 */
final class TypeCode {
  private static final BuiltInType[] LANES = BuiltInType.values();
  private static final int MIXED = 1 << 17;

  private TypeCode() {}

  static long of(Packing packing) {
    long mixed = packing.isUniform() ? 0 : (Signature.hashOf(packing.name()) | MIXED) & -MIXED;
    return mixed | (packing.lanes() - 1L) << 5 | packing.lane().ordinal();
  }

  static boolean isMixed(long code) {
    return (code & MIXED) != 0;
  }

  /** Returns the part that goes in a header. */
  static int detailOf(long code) {
    return (int) code & (2 * MIXED - 1);
  }

  /** Returns whether so many bytes of one type are whole elements of another. */
  static boolean matches(long sent, long bytes, long wanted) {
    boolean sameNumbers = !isMixed(sent | wanted) && laneOf(sent) == laneOf(wanted);
    return sent == wanted || (sameNumbers && bytes % elementBytes(wanted) == 0);
  }

  static int elementBytes(long code) {
    return (((int) code >> 5 & 4095) + 1) << laneOf(code).shift();
  }

  static String describe(long code) {
    return code >> 5 == 0 ? laneOf(code).name() : "a record of " + elementBytes(code) + " bytes";
  }

  private static BuiltInType laneOf(long code) {
    return LANES[((int) code & 31) % LANES.length];
  }
}
