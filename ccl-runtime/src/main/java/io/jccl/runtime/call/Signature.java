package io.jccl.runtime.call;

import io.jccl.ReduceOp;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.Packing;
import java.util.ArrayList;
import java.util.List;

/**
 * What all ranks must agree on in one call, in three words.
 *
 * @param shape the kind, type, operator, root, and a hash of the options
 * @param count the elements of a block, or of all blocks if they differ; 0 if they are private
 * @param countsHash a hash of a V form's common counts
 */
public record Signature(long shape, long count, long countsHash) {
  /** Stands for every refused call, so that ranks that are all refused stay in step. */
  public static final long REFUSED = shapeOf(CallKind.REFUSED);

  /** The bit of a shape that marks a device call. It lies just above the root. */
  public static final int ON_DEVICE = Blocks.MAX_RANKS;

  /** The bit that marks a call which goes into a graph. It lies just above the kind. */
  public static final long CAPTURED = 1L << 31;

  /** In place of a built-in type or operator. The hash tells which it is. */
  private static final int CUSTOM = 31;

  /** Returns a shape with root 0, given the options that affect the call as text. */
  public static long shape(CallKind kind, Packing packing, ReduceOp op, String options) {
    int type = packing.lanes() == 1 ? packing.lane().ordinal() : CUSTOM;
    int fields =
        (kind.ordinal() << 10)
            | (type << 5)
            | (op instanceof BuiltInOp known ? known.ordinal() : CUSTOM);
    return (hashOf(options) >>> 32 << 32) | ((long) fields << 16);
  }

  /** Returns the shape of something that has only a kind. */
  public static long shapeOf(CallKind kind) {
    return shape(kind, Packing.of(BuiltInType.INT8), BuiltInOp.SUM, "");
  }

  /** Returns 64 bits. A string's own hash is the same for names as alike as "Aa" and "BB". */
  public static long hashOf(String text) {
    long hash = 0;
    for (int i = 0; i < text.length(); i++) {
      hash = mix(hash, text.charAt(i));
    }
    return hash;
  }

  /** Returns a shape with another root than 0. */
  public static long withRoot(long shape, int root) {
    return shape | root;
  }

  /** Returns a hash of words so far and one more, in which every bit counts. */
  public static long mix(long hash, long word) {
    long mixed = (hash ^ word) * 0x9E37_79B9_7F4A_7C15L;
    return (mixed ^ (mixed >>> 29)) + 1;
  }

  public CallKind kind() {
    return CallKind.values()[(int) (shape >>> 26) & 31];
  }

  /** Returns the rule that two different signatures break. */
  public String ruleBrokenWith(Signature other) {
    if (isOnDevice() != other.isOnDevice()
        || (kind() == CallKind.DEVICE_SETUP) != (other.kind() == CallKind.DEVICE_SETUP)) {
      return "All ranks must pass device buffers, or none.";
    }
    if (kind() != other.kind()) {
      return "All ranks must make the same calls in the same order.";
    }
    if (isCaptured() != other.isCaptured()) {
      return "All ranks must capture the same calls.";
    }
    if (kind() == CallKind.GROUP) {
      return "All ranks must group the same calls, with the same arguments, in the same order.";
    }
    if (movesRows() && type().equals(other.type())) {
      return "All ranks must use the same routing, with the same widths and types.";
    }
    if (!type().equals(other.type())) {
      return "All ranks must pass the same type.";
    }
    if (!op().equals(other.op())) {
      return "All ranks must pass the same operator.";
    }
    if (root() != other.root()) {
      return "All ranks must pass the same root.";
    }
    if (count != other.count || countsHash != other.countsHash) {
      return "All ranks must pass the same count" + (countsHash == 0 ? "." : "s.");
    }
    if ((shape >>> 21 & 31) == CUSTOM || (shape >>> 16 & 31) == CUSTOM) {
      return "Their record types, operators or options differ; all ranks must use the same.";
    }
    return "Their options differ; all ranks must use the same, but for the timeout.";
  }

  @Override
  public String toString() {
    CallKind kind = kind();
    if (kind == CallKind.GROUP) {
      return "a group of " + count + " calls";
    }
    if (movesRows() && kind != CallKind.ROUTE) {
      return "%s(rows of %s x %s)".formatted(kind, count, type());
    }
    if (kind == CallKind.BARRIER || kind.compareTo(CallKind.SPLIT) >= 0) {
      return kind.toString();
    }
    List<String> arguments = new ArrayList<>();
    boolean hasBlocks = kind.readsAllBlocks() || kind.writesAllBlocks();
    arguments.add(
        switch (kind.counts()) {
          case EQUAL -> count + " x " + type() + (hasBlocks ? " a rank" : "");
          case COMMON -> count + " x " + type() + " in all";
          case PRIVATE -> type();
        });
    if (kind.reduces()) {
      arguments.add(op());
    }
    if (kind.isRooted()) {
      arguments.add("root " + root());
    }
    if (isOnDevice()) {
      arguments.add(isCaptured() ? "captured on the GPU" : "on the GPU");
    }
    return kind + "(" + String.join(", ", arguments) + ")";
  }

  private boolean movesRows() {
    return kind() == CallKind.ROUTE || kind() == CallKind.DISPATCH || kind() == CallKind.COMBINE;
  }

  private String type() {
    int type = (int) (shape >>> 21) & 31;
    return type == CUSTOM ? "records" : BuiltInType.values()[type].name();
  }

  private String op() {
    int op = (int) (shape >>> 16) & 31;
    return op == CUSTOM ? "a custom operator" : BuiltInOp.values()[op].name();
  }

  private int root() {
    return (int) shape & (ON_DEVICE - 1);
  }

  private boolean isCaptured() {
    return (shape & CAPTURED) != 0;
  }

  private boolean isOnDevice() {
    return (shape & ON_DEVICE) != 0;
  }
}
