package io.jccl.runtime.kernel;

import io.jccl.runtime.kernel.ElementOperation.Kind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The host's kernels. They take segments of any kind, are safe for many threads, and allocate
 * nothing once compiled. The factories look things up, so call them once and keep the result.
 */
public final class Kernels {
  /** A memo of code and not of data, shared so that the JIT compiles each loop once. */
  private static final Map<ElementOperation, Kernel> KERNELS = new ConcurrentHashMap<>();

  private static final KernelSpecializer COPIES =
      new KernelSpecializer(CopyLoop.class, ElementOperation.of(Kind.COPY, BuiltInType.INT8));

  /** Loops count in ints. Beyond this size, their specialisation gains nothing. */
  private static final int LONGEST_COPY = 1 << 20;

  private static final int LEAST_LIBC_COPY = 4096;

  private Kernels() {}

  /** Returns the operator on any type but a narrow float. AVG combines as SUM. */
  public static Combiner combiner(BuiltInType type, BuiltInOp op) {
    require(!type.isNarrowFloat(), "%s must be widened to FLOAT32 before it is combined.", type);
    require(op.supports(type), op + " is for integers and cannot combine %s.", type);
    return kernel(
        new ElementOperation(Kind.COMBINE, type, op == BuiltInOp.AVG ? BuiltInOp.SUM : op));
  }

  /** Returns the exact conversion from a narrow float to FLOAT32. */
  public static Mapper widener(BuiltInType narrowFloat) {
    require(narrowFloat.isNarrowFloat(), "Only narrow floats are widened, not %s.", narrowFloat);
    return kernel(ElementOperation.of(Kind.WIDEN, narrowFloat)).mapper(0);
  }

  /** Returns the conversion from FLOAT32 to a narrow float, which rounds to nearest even. */
  public static Mapper narrower(BuiltInType narrowFloat) {
    require(narrowFloat.isNarrowFloat(), "FLOAT32 narrows to narrow floats, not %s.", narrowFloat);
    return kernel(ElementOperation.of(Kind.NARROW, narrowFloat)).mapper(0);
  }

  /** Returns multiplication by the factor, which is first rounded to the type. */
  public static Mapper scaler(BuiltInType floatType, double factor) {
    boolean single = floatType == BuiltInType.FLOAT32;
    require(
        single || floatType == BuiltInType.FLOAT64,
        "Only FLOAT32 and FLOAT64 are scaled, not %s.",
        floatType);
    long singleBits = Integer.toUnsignedLong(Float.floatToRawIntBits((float) factor));
    long bits =
        single ? (singleBits << Integer.SIZE) | singleBits : Double.doubleToRawLongBits(factor);
    return kernel(new ElementOperation(Kind.SCALE, floatType, BuiltInOp.PROD)).mapper(bits);
  }

  /** Returns truncating division by a positive divisor, unsigned for the unsigned types. */
  public static Mapper divider(BuiltInType integerType, int divisor) {
    require(!integerType.isFloatingPoint(), "Only integers are divided, not %s.", integerType);
    require(divisor > 0, "A divisor must be positive, but this one is %s.", divisor);
    return kernel(ElementOperation.of(Kind.DIVIDE, integerType)).mapper(divisor);
  }

  /** Copies bytes between ranges that do not overlap. */
  public static void copy(
      MemorySegment out, long outOffset, MemorySegment in, long inOffset, long bytes) {
    if (WordKernels.suit(bytes)) {
      WordKernels.copy(out, outOffset, in, inOffset, (int) bytes);
      return;
    }
    if (bytes >= LEAST_LIBC_COPY && Libc.copy(out, outOffset, in, inOffset, bytes)) {
      return;
    }
    if (bytes < 0 || bytes > LONGEST_COPY) {
      MemorySegment.copy(in, inOffset, out, outOffset, bytes);
      return;
    }
    COPIES.run(out, outOffset, in, inOffset, in, inOffset, (int) bytes, 0);
  }

  /** Returns whether the kernels use vector instructions. */
  public static boolean vectorized() {
    return Vectors.available();
  }

  /** Returns the vector width in one line, or why the kernels are scalar and what mends that. */
  public static String describe() {
    return Vectors.describe();
  }

  /** Spares the first long copy the linking of its code, which takes tens of milliseconds. */
  static void linkCopy() {
    MemorySegment pages = Arena.ofAuto().allocate(2 * LEAST_LIBC_COPY);
    copy(pages, 0, pages, LEAST_LIBC_COPY, LEAST_LIBC_COPY);
  }

  private static Kernel kernel(ElementOperation operation) {
    return KERNELS.computeIfAbsent(operation, Vectors::fastestKernel);
  }

  private static void require(boolean condition, String complaint, Object culprit) {
    if (!condition) {
      throw new IllegalArgumentException(complaint.formatted(culprit));
    }
  }
}
