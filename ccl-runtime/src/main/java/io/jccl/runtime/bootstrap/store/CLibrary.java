package io.jccl.runtime.bootstrap.store;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Calls C functions that are needed a few times only, and so are linked for each call. */
@SuppressWarnings("restricted")
record CLibrary(SymbolLookup symbols) {
  static final CLibrary LIBC = new CLibrary(Linker.nativeLinker().defaultLookup());

  /** RTLD_LAZY and RTLD_GLOBAL: launchers' libraries load plugins that need their symbols. */
  private static final int OPEN_FLAGS = 0x101;

  /** Loads the first of some files that can be loaded, for good. */
  static CLibrary load(List<String> files) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      for (String file : files) {
        if ((long) LIBC.invoke(JAVA_LONG, "dlopen", arena.allocateFrom(file), OPEN_FLAGS) != 0) {
          return new CLibrary(SymbolLookup.libraryLookup(file, Arena.global()));
        }
      }
    }
    throw new IOException(files.getLast() + " cannot be loaded");
  }

  static String textAt(MemorySegment pointer) {
    return pointer.reinterpret(Long.MAX_VALUE).getString(0);
  }

  /** Calls a function of ints, longs and pointers that returns an int. */
  int call(String function, Object... arguments) throws IOException {
    return (int) invoke(JAVA_INT, function, arguments);
  }

  /** Calls one that returns 0 for success. */
  void require(String function, Object... arguments) throws IOException {
    int status = call(function, arguments);
    if (status != 0) {
      throw new IOException(function + " failed with status " + status);
    }
  }

  private Object invoke(MemoryLayout result, String function, Object... arguments)
      throws IOException {
    Optional<MemorySegment> address = symbols.find(function);
    MemoryLayout[] layouts =
        Arrays.stream(arguments).map(CLibrary::layoutOf).toArray(MemoryLayout[]::new);
    MethodHandle handle =
        Linker.nativeLinker()
            .downcallHandle(
                address.orElseThrow(() -> new IOException("its library has no " + function)),
                FunctionDescriptor.of(result, layouts));
    try {
      return handle.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IOException(function + " threw " + e, e);
    }
  }

  private static MemoryLayout layoutOf(Object argument) {
    return switch (argument) {
      case Integer _ -> JAVA_INT;
      case Long _ -> JAVA_LONG;
      default -> ADDRESS;
    };
  }
}
