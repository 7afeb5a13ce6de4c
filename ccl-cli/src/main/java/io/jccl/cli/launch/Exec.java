package io.jccl.cli.launch;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.List;

/**
 * Replaces this process by a rank. A child would not do: Java closes its descriptors, among them
 * the launcher's {@code PMI_FD}, and the launcher's signals would reach the wrong process.
 */
public final class Exec {
  private Exec() {}

  /** Runs a command in this process's place, and returns what to throw if it cannot. */
  public static IOException replaceThisProcess(List<String> command) throws IOException {
    Charset charset = Charset.forName(System.getProperty("native.encoding"));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment words = arena.allocate(ADDRESS, command.size() + 1L);
      for (int i = 0; i < command.size(); i++) {
        byte[] word = (command.get(i) + '\0').getBytes(charset);
        words.setAtIndex(ADDRESS, i, arena.allocateFrom(JAVA_BYTE, word));
      }
      call("execv", words.get(ADDRESS, 0), words);
    }
    return new IOException(command.getFirst() + " cannot be started");
  }

  /** Returns a pipe that ends when this process does, whatever program it runs by then. */
  static File pipeUntilExit() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment ends = arena.allocate(JAVA_INT, 2);
      if (call("pipe", ends) != 0) {
        throw new IOException("No pipe can be made");
      }
      return new File("/proc/self/fd/" + ends.get(JAVA_INT, 0));
    }
  }

  @SuppressWarnings("restricted")
  private static int call(String function, MemorySegment... pointers) throws IOException {
    Linker linker = Linker.nativeLinker();
    MemoryLayout[] layouts =
        Collections.nCopies(pointers.length, ADDRESS).toArray(MemoryLayout[]::new);
    try {
      return (int)
          linker
              .downcallHandle(
                  linker.defaultLookup().findOrThrow(function),
                  FunctionDescriptor.of(JAVA_INT, layouts))
              .invokeWithArguments(List.of(pointers));
    } catch (Throwable e) {
      throw new IOException(function + " threw " + e, e);
    }
  }
}
