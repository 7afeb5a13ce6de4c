package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A shortcut through the C library, for a JVM that has given this module native access. Pointers go
 * as numbers, which allocates nothing. Segments follow as extra arguments, which the function
 * ignores, so that the JVM checks them and keeps them alive.
 */
final class Libc {
  private static final @Nullable MethodHandle COPY =
      link("memmove", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS));

  private Libc() {}

  /**
   * Copies between native segments, if it can. Unlike the JVM's loop, the library's writes whole
   * cache lines without fetching them first.
   */
  static boolean copy(
      MemorySegment to, long toOffset, MemorySegment from, long offset, long bytes) {
    if (COPY == null || to.isReadOnly()) {
      return false;
    }
    long target = addressOf(to, toOffset, bytes);
    long source = addressOf(from, offset, bytes);
    try {
      COPY.invokeExact(target, source, bytes, to, from);
      return true;
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static long addressOf(MemorySegment segment, long offset, long bytes) {
    return segment.address() + Objects.checkFromIndexSize(offset, bytes, segment.byteSize());
  }

  static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  @SuppressWarnings("restricted")
  private static @Nullable MethodHandle link(String name, FunctionDescriptor descriptor) {
    if (!Libc.class.getModule().isNativeAccessEnabled()) {
      return null;
    }
    Linker linker = Linker.nativeLinker();
    return linker
        .defaultLookup()
        .find(name)
        .map(f -> linker.downcallHandle(f, descriptor))
        .orElse(null);
  }
}
