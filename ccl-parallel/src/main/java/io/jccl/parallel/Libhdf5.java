package io.jccl.parallel;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.JcclException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One locked use of libhdf5, 1.10 or later, which many builds allow only one thread to use. A
 * function's C types follow from its Java arguments: an Integer is an int, a Long is a 64-bit
 * number or handle, and a String or a segment is a pointer. Handles are closed at its end.
 */
@SuppressWarnings("restricted")
final class Libhdf5 {
  static final long DEFAULT = 0;

  private static final List<String> NAMES = List.of("libhdf5.so", "libhdf5_serial.so");
  private static final List<String> VERSIONS = List.of(".320", ".310", ".200", ".103", "");
  private static final Map<String, MethodHandle> FUNCTIONS = new HashMap<>();
  private static @Nullable SymbolLookup loaded;

  private final SymbolLookup library;
  private final Arena arena;
  private final String failure;
  private final Deque<Runnable> closers = new ArrayDeque<>();

  private Libhdf5(SymbolLookup library, Arena arena, String failure) {
    this.library = library;
    this.arena = arena;
    this.failure = failure;
  }

  /**
   * Takes a turn.
   *
   * @param failure what to say, before the cause, if a function fails
   */
  static synchronized <T> T use(String failure, Function<Libhdf5, T> work) {
    try (Arena arena = Arena.ofConfined()) {
      boolean first = loaded == null;
      var turn = new Libhdf5(load(), arena, failure);
      if (first) {
        // Its clean-up at exit crashes on a file that could not be closed, as on a full disk.
        var _ = turn.test("H5dont_atexit");
        turn.call("H5open");
      }
      turn.call("H5Eset_auto2", DEFAULT, MemorySegment.NULL, MemorySegment.NULL);
      try (Closer _ = turn::closeAll) {
        return work.apply(turn);
      }
    }
  }

  Arena arena() {
    return arena;
  }

  /** Returns a predefined type or class of property lists. */
  long constant(String name) {
    return library.findOrThrow(name + "_g").reinterpret(Long.BYTES).get(JAVA_LONG, 0);
  }

  /** Calls a function that returns an int, which is negative for a failure. */
  int call(String name, Object... arguments) {
    return (int) checked(name, (int) invoke(name, JAVA_INT, arguments));
  }

  /** Calls such a function, and returns whether the result is positive. */
  boolean test(String name, Object... arguments) {
    return (int) invoke(name, JAVA_INT, arguments) > 0;
  }

  /** Calls a function that returns a size or an address. */
  long size(String name, Object... arguments) {
    return (long) invoke(name, JAVA_LONG, arguments);
  }

  /** Calls a function that returns a handle, to be closed by the function of a letter's family. */
  long open(char family, String name, Object... arguments) {
    long handle = checked(name, size(name, arguments));
    closers.push(() -> call("H5" + family + "close", handle));
    return handle;
  }

  private long checked(String name, long result) {
    if (result < 0) {
      throw new JcclException("%s: libhdf5's %s failed.".formatted(failure, name));
    }
    return result;
  }

  private void closeAll() {
    if (!closers.isEmpty()) {
      try (Closer _ = this::closeAll) {
        closers.pop().run();
      }
    }
  }

  private Object invoke(String name, MemoryLayout result, Object... arguments) {
    Object[] values =
        Arrays.stream(arguments)
            .map(a -> a instanceof String text ? arena.allocateFrom(text) : a)
            .toArray();
    MemoryLayout[] types =
        Arrays.stream(values)
            .map(
                value ->
                    value instanceof Integer
                        ? JAVA_INT
                        : value instanceof Long ? JAVA_LONG : ADDRESS)
            .toArray(MemoryLayout[]::new);
    MethodHandle function =
        FUNCTIONS.computeIfAbsent(
            name,
            _ ->
                Linker.nativeLinker()
                    .downcallHandle(
                        library.findOrThrow(name), FunctionDescriptor.of(result, types)));
    try {
      return function.invokeWithArguments(values);
    } catch (Throwable e) {
      throw new IllegalStateException(name + " could not be called.", e);
    }
  }

  private static SymbolLookup load() {
    if (loaded == null) {
      // Conda puts none of its folders where the loader looks.
      Stream<String> inConda =
          Stream.ofNullable(System.getenv("CONDA_PREFIX")).map(prefix -> prefix + "/lib/");
      loaded =
          Stream.concat(Stream.of(""), inConda)
              .flatMap(
                  folder ->
                      VERSIONS.stream()
                          .flatMap(version -> NAMES.stream().map(name -> folder + name + version)))
              .flatMap(file -> open(file).stream())
              .findFirst()
              .orElse(null);
    }
    if (loaded == null) {
      throw new JcclException(
          "libhdf5, 1.10 or later, was not found. Install it (apt install hdf5-tools, or conda"
              + " install -c conda-forge hdf5 in the active environment), or put its folder in LD_LIBRARY_PATH.");
    }
    return loaded;
  }

  private static Optional<SymbolLookup> open(String file) {
    try {
      // Earlier versions lack this function, and have handles of 32 bits.
      return Optional.of(SymbolLookup.libraryLookup(file, Arena.global()))
          .filter(found -> found.find("H5Fstart_swmr_write").isPresent());
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }

  private interface Closer extends AutoCloseable {
    @Override
    void close();
  }
}
