package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The reductions of the {@link NativeLibrary}. They need one pass over memory where a {@link Tile}
 * needs four, and no warm-up. Safe for many threads.
 */
public final class NativeKernels {
  /** Below this, calling C costs more than it saves. */
  public static final int LEAST_BYTES = 256;

  /** An output beyond this does not stay in the caches, and is better written past them. */
  public static final long MOST_CACHED_BYTES = 8 << 20;

  /** The garbage collector has to wait for a call, so each is short. */
  private static final int STRIP_BYTES = 256 * 1024;

  private static final int TO_BFLOAT16 = 0xFD;
  private static final int STREAM = 0xFE;
  private static final int ADD_SCALED = 0xFF;
  private static final @Nullable MethodHandle REDUCE =
      NativeLibrary.link(
          "jccl_reduce",
          FunctionDescriptor.ofVoid(
              ADDRESS,
              JAVA_LONG,
              ADDRESS,
              JAVA_LONG,
              ADDRESS,
              JAVA_LONG,
              JAVA_LONG,
              JAVA_INT,
              JAVA_DOUBLE));

  private NativeKernels() {}

  /** Returns whether {@link #reduce} can do an operation. */
  public static boolean has(BuiltInType type, BuiltInOp op) {
    boolean sums = op == BuiltInOp.SUM || op == BuiltInOp.AVG;
    return REDUCE != null && (!type.isNarrowFloat() || (type == BuiltInType.BFLOAT16 && sums));
  }

  /**
   * Sets {@code out = (a op b) * factor}. The output is exactly one of the inputs, or apart from
   * them. Offsets are in bytes, of any alignment. Integers ignore the factor.
   */
  public static void reduce(
      BuiltInType type,
      BuiltInOp op,
      double factor,
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count) {
    long bytes = count << type.shift();
    Objects.checkFromIndexSize(outOffset, bytes, out.isReadOnly() ? 0 : out.byteSize());
    Objects.checkFromIndexSize(aOffset, bytes, a.byteSize());
    Objects.checkFromIndexSize(bOffset, bytes, b.byteSize());
    int kind = type.ordinal() << Byte.SIZE | op.ordinal();
    for (long at = 0; at < bytes; at += STRIP_BYTES) {
      long strip = Math.min(STRIP_BYTES, bytes - at) >> type.shift();
      call(out, outOffset + at, a, aOffset + at, b, bOffset + at, strip, kind, factor);
    }
  }

  /** Returns whether there is {@link #stream}. */
  public static boolean canStream() {
    return REDUCE != null;
  }

  /** Copies bytes past this core's caches, between ranges that do not overlap. */
  public static void stream(
      MemorySegment out, long outOffset, MemorySegment in, long inOffset, long bytes) {
    Objects.checkFromIndexSize(outOffset, bytes, out.isReadOnly() ? 0 : out.byteSize());
    Objects.checkFromIndexSize(inOffset, bytes, in.byteSize());
    for (long at = 0; at < bytes; at += STRIP_BYTES) {
      long strip = Math.min(STRIP_BYTES, bytes - at);
      call(out, outOffset + at, in, inOffset, in, inOffset + at, strip, STREAM, 1);
    }
  }

  /** Returns whether {@link #addScaled} takes a type. */
  static boolean addsScaled(BuiltInType type) {
    return REDUCE != null && (type == BuiltInType.FLOAT32 || type == BuiltInType.BFLOAT16);
  }

  /** Sets {@code sum += factor * terms}, for an array of floats. */
  static void addScaled(
      MemorySegment sum,
      float factor,
      BuiltInType type,
      MemorySegment terms,
      long offset,
      int count) {
    Objects.checkFromIndexSize(0, (long) count * Float.BYTES, sum.byteSize());
    Objects.checkFromIndexSize(offset, (long) count << type.shift(), terms.byteSize());
    call(sum, 0, sum, 0, terms, offset, count, type.ordinal() << Byte.SIZE | ADD_SCALED, factor);
  }

  /** Returns whether {@link #toBfloat16} takes a type. */
  static boolean narrowsTo(BuiltInType type) {
    return REDUCE != null && type == BuiltInType.BFLOAT16;
  }

  /** Rounds an array of floats. */
  static void toBfloat16(MemorySegment out, long offset, MemorySegment floats, int count) {
    Objects.checkFromIndexSize(0, (long) count * Float.BYTES, floats.byteSize());
    Objects.checkFromIndexSize(
        offset, (long) count * Short.BYTES, out.isReadOnly() ? 0 : out.byteSize());
    call(out, offset, floats, 0, floats, 0, count, TO_BFLOAT16, 1);
  }

  private static void call(
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      long count,
      int kind,
      double factor) {
    try {
      requireNonNull(REDUCE)
          .invokeExact(out, outOffset, a, aOffset, b, bOffset, count, kind, factor);
    } catch (Throwable e) {
      throw Libc.unchecked(e);
    }
  }
}
