package io.jccl.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The process's environment, streams and dynamic loader. The JDK's own loading hides why it failed.
 */
@SuppressWarnings("restricted")
final class Libc {
  private static final long CAPTURED_BYTES = 64 << 10;
  private static final int RTLD_NOW = 2;
  private static final int RTLD_NOLOAD = 4;

  private final MethodHandle setenv =
      function("setenv", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT));
  private final MethodHandle dlopen =
      function("dlopen", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT));
  private final MethodHandle dlerror = function("dlerror", FunctionDescriptor.of(ADDRESS));

  /** Sets an environment variable for native code, unless it has a value already. */
  void setDefault(String name, String value) {
    try (Arena arena = Arena.ofConfined()) {
      setenv.invoke(arena.allocateFrom(name), arena.allocateFrom(value), 0);
    } catch (Throwable e) {
      throw Unchecked.from(e);
    }
  }

  /** Returns the first 64 KiB of what C code prints to a stream. */
  static String capture(Consumer<MemorySegment> printer) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(CAPTURED_BYTES + 1);
      MemorySegment stream =
          (MemorySegment)
              function("fmemopen", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_LONG, ADDRESS))
                  .invokeExact(text, CAPTURED_BYTES, arena.allocateFrom("w"));
      printer.accept(stream);
      function("fclose", FunctionDescriptor.ofVoid(ADDRESS)).invokeExact(stream);
      return text.getString(0);
    } catch (Throwable e) {
      throw Unchecked.from(e);
    }
  }

  boolean isLoaded(String library) {
    return open(library, RTLD_NOW | RTLD_NOLOAD);
  }

  /** Loads a library for good, or returns the loader's reason for refusing. */
  Optional<String> load(String library) {
    // A handle's first call may look up symbols of the JVM's own, which would erase the reason.
    takeError();
    return open(library, RTLD_NOW) ? Optional.empty() : Optional.of(takeError());
  }

  private boolean open(String library, int flags) {
    try (Arena arena = Arena.ofConfined()) {
      return ((MemorySegment) dlopen.invokeExact(arena.allocateFrom(library), flags)).address()
          != 0;
    } catch (Throwable e) {
      throw Unchecked.from(e);
    }
  }

  private String takeError() {
    try {
      MemorySegment text = (MemorySegment) dlerror.invokeExact();
      return text.address() == 0
          ? "no reason given"
          : text.reinterpret(Long.MAX_VALUE).getString(0);
    } catch (Throwable e) {
      throw Unchecked.from(e);
    }
  }

  private static MethodHandle function(String name, FunctionDescriptor descriptor) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor);
  }
}
