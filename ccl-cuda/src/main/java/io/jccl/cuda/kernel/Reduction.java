package io.jccl.cuda.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.List;

/**
 * {@code target = finish(s0 op s1 op ... sk)}, element by element and from the left, with the bits
 * of the host's kernels (NaN payloads aside). Narrow floats accumulate in float32. With one source
 * it converts or scales.
 *
 * <p>Each address must be a multiple of its element's size, because a GPU faults on any other and
 * takes the context with it. An operand is read or written 16 bytes at a time if it lies like the
 * target within 16 bytes, and element by element otherwise.
 *
 * @param op AVG combines as SUM; its division is the caller's {@code finish}
 * @param target exactly the memory of a source, or apart from it
 * @param count the number of elements
 */
public record Reduction(
    BuiltInType type,
    BuiltInOp op,
    Operand target,
    List<Operand> sources,
    long count,
    Finish finish) {
  /** No GPU's memory comes near this, and the grid can cover it for every type. */
  private static final long MAX_COUNT = 1L << 39;

  /** Throws an IllegalArgumentException unless the kernels can do this. */
  public Reduction {
    sources = List.copyOf(sources);
    require(op.supports(type), "%s is for integers and cannot combine %s.", op, type);
    require(
        !(type.isFloatingPoint()
            ? finish instanceof Finish.Divide
            : finish instanceof Finish.Scale),
        "Floats are scaled and integers divided, so %s does not fit %s.",
        finish,
        type);
    require(count >= 0 && count <= MAX_COUNT, "Cannot reduction %s x %s.", count, type);
    require(!sources.isEmpty(), "A reduction of %s x %s needs a source.", count, type);
    requireAligned(target, type);
    for (Operand source : sources) {
      requireAligned(source, type);
      requireSameOrApart(target, source, type, count);
    }
  }

  boolean sums() {
    return op == BuiltInOp.SUM || op == BuiltInOp.AVG;
  }

  /** Returns the same reduction on some of the elements. */
  Reduction slice(long first, long length) {
    List<Operand> later = sources.stream().map(source -> source.skip(type, first)).toList();
    return new Reduction(type, op, target.skip(type, first), later, length, finish);
  }

  private static void requireAligned(Operand operand, BuiltInType type) {
    int size = operand.elementBytes(type);
    if (operand.address() % size != 0) {
      throw new IllegalArgumentException(
          "The address 0x%x is not aligned to its elements of %s bytes."
              .formatted(operand.address(), size));
    }
  }

  private static void requireSameOrApart(
      Operand target, Operand source, BuiltInType type, long count) {
    long distance = source.address() - target.address();
    boolean same = distance == 0 && source.elementBytes(type) == target.elementBytes(type);
    Operand lower = distance < 0 ? source : target;
    if (!same && Math.abs(distance) < count * lower.elementBytes(type)) {
      throw new IllegalArgumentException(
          "The target at 0x%x overlaps the source at 0x%x without being the same memory."
              .formatted(target.address(), source.address()));
    }
  }

  private static void require(boolean condition, String complaint, Object first, Object second) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(first, second));
    }
  }
}
