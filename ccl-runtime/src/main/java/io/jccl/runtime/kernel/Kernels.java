package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * The way to the host's copies and shortest reductions. One access to a segment is a dozen calls
 * that the JIT always inlines, so a caller that took these in would need half a second to compile,
 * and again for each new size. They are called through handles that are not constants, which
 * prevents that.
 */
public final class Kernels {
  private static final int LEAST_LIBC_COPY = 4096;

  private static MethodHandle copy =
      handleOf(
          Kernels.class,
          "copyAny",
          MemorySegment.class,
          long.class,
          MemorySegment.class,
          long.class,
          long.class);
  private static MethodHandle combineWords =
      handleOf(
          WordKernels.class,
          "combine",
          BuiltInType.class,
          BuiltInOp.class,
          MemorySegment.class,
          long.class,
          MemorySegment.class,
          long.class,
          MemorySegment.class,
          long.class,
          int.class);

  private Kernels() {}

  /** Copies bytes between ranges that do not overlap. */
  public static void copy(
      MemorySegment out, long outOffset, MemorySegment in, long inOffset, long bytes) {
    try {
      copy.invokeExact(out, outOffset, in, inOffset, bytes);
    } catch (Throwable e) {
      throw Libc.unchecked(e);
    }
  }

  /** Returns whether {@link #combineWords} takes so many bytes of a type. */
  public static boolean areWords(BuiltInType type, long bytes) {
    return WordKernels.suit(bytes) && type.byteSize() >= Integer.BYTES;
  }

  /** Sets {@code out = a op b}. The output is exactly one of the inputs, or apart from them. */
  public static void combineWords(
      BuiltInType type,
      BuiltInOp op,
      MemorySegment out,
      long outOffset,
      MemorySegment a,
      long aOffset,
      MemorySegment b,
      long bOffset,
      int bytes) {
    try {
      combineWords.invokeExact(type, op, out, outOffset, a, aOffset, b, bOffset, bytes);
    } catch (Throwable e) {
      throw Libc.unchecked(e);
    }
  }

  static void copyAny(
      MemorySegment out, long outOffset, MemorySegment in, long inOffset, long bytes) {
    if (WordKernels.suit(bytes)) {
      WordKernels.copy(out, outOffset, in, inOffset, (int) bytes);
      return;
    }
    boolean suitsLibc = bytes >= LEAST_LIBC_COPY && out.isNative() && in.isNative();
    if (!suitsLibc || !Libc.copy(out, outOffset, in, inOffset, bytes)) {
      MemorySegment.copy(in, inOffset, out, outOffset, bytes);
    }
  }

  private static MethodHandle handleOf(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return MethodHandles.lookup()
          .findStatic(owner, name, MethodType.methodType(void.class, parameters));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
