package io.jccl.runtime.kernel;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The library of kernels.c, where the build has compiled it and the JVM allows native access. */
public final class NativeLibrary {
  private static final String FILE = "libjccl-" + System.getProperty("os.arch") + ".so";
  private static String obstacle = "";
  private static final @Nullable SymbolLookup SYMBOLS = load();

  private NativeLibrary() {}

  /** Returns why it cannot be used, if it cannot. */
  public static Optional<String> obstacle() {
    return SYMBOLS == null ? Optional.of(obstacle) : Optional.empty();
  }

  /** Returns a function that takes arrays too, and holds the garbage collector up while it runs. */
  @SuppressWarnings("restricted")
  static @Nullable MethodHandle link(String name, FunctionDescriptor descriptor) {
    return SYMBOLS == null
        ? null
        : Linker.nativeLinker()
            .downcallHandle(SYMBOLS.findOrThrow(name), descriptor, Linker.Option.critical(true));
  }

  @SuppressWarnings("restricted")
  private static @Nullable SymbolLookup load() {
    if (!NativeLibrary.class.getModule().isNativeAccessEnabled()) {
      obstacle = "start Java with --enable-native-access";
      return null;
    }
    try (InputStream library = NativeLibrary.class.getResourceAsStream(FILE)) {
      if (library == null) {
        obstacle = "build the jar on such a host, with a C compiler: it has no " + FILE;
        return null;
      }
      Path file = Files.createTempFile("jccl-", ".so");
      try {
        return SymbolLookup.libraryLookup(
            Files.write(file, library.readAllBytes()), Arena.global());
      } finally {
        Files.delete(file);
      }
    } catch (IOException | IllegalArgumentException e) {
      obstacle = "give Java a temporary folder from which it can load a library: " + e;
      return null;
    }
  }
}
