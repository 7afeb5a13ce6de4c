package io.jccl.runtime.bootstrap.store;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** PMIx through libpmix, whose structures are those of the PMIx standard's ABI. */
final class Pmix extends ProcessManager {
  private static final String LIBRARY = "libpmix.so.2";

  // pmix_proc_t, pmix_value_t and pmix_info_t.
  private static final long PROC_BYTES = 260;
  private static final long PROC_RANK = 256;
  private static final long VALUE_BYTES = 32;
  private static final long VALUE_DATA = 8;
  private static final long INFO_VALUE = 520;

  private static final short PMIX_BOOL = 1;
  private static final short PMIX_STRING = 3;
  private static final int PMIX_GLOBAL = 3;

  private final CLibrary pmix;

  /** The launcher's own copy comes first: it fits, and may be where the loader does not look. */
  Pmix() throws IOException {
    Stream<String> ofAncestors =
        Stream.iterate(
                ProcessHandle.current().parent(),
                Optional::isPresent,
                child -> child.flatMap(ProcessHandle::parent))
            .flatMap(ancestor -> libraryOf(ancestor.orElseThrow()).stream());
    pmix = CLibrary.load(Stream.concat(ofAncestors, Stream.of(LIBRARY)).toList());
  }

  @Override
  @SuppressWarnings("restricted")
  String broadcast(@Nullable String value) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment process = arena.allocate(PROC_BYTES, Integer.BYTES);
      MemorySegment key = arena.allocateFrom(KEY);
      pmix.require("PMIx_Init", process, NULL, 0L);
      if (value != null) {
        MemorySegment text = arena.allocate(VALUE_BYTES, Long.BYTES);
        text.set(JAVA_SHORT, 0, PMIX_STRING);
        text.set(ADDRESS, VALUE_DATA, arena.allocateFrom(value));
        pmix.require("PMIx_Put", PMIX_GLOBAL, key, text);
      }
      pmix.require("PMIx_Commit");
      MemorySegment collect = arena.allocate(INFO_VALUE + VALUE_BYTES, Long.BYTES);
      collect.setString(0, "pmix.collect");
      collect.set(JAVA_SHORT, INFO_VALUE, PMIX_BOOL);
      collect.set(JAVA_BOOLEAN, INFO_VALUE + VALUE_DATA, true);
      pmix.require("PMIx_Fence", NULL, 0L, collect, 1L);
      process.set(JAVA_INT, PROC_RANK, 0);
      MemorySegment result = arena.allocate(ADDRESS);
      pmix.require("PMIx_Get", process, key, NULL, 0L, result);
      MemorySegment found = result.get(ADDRESS, 0).reinterpret(VALUE_BYTES);
      String text = CLibrary.textAt(found.get(ADDRESS, VALUE_DATA));
      pmix.require("PMIx_Finalize", NULL, 0L);
      return text;
    }
  }

  private static Optional<String> libraryOf(ProcessHandle process) {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps")).stream()
          .filter(line -> line.contains("/" + LIBRARY))
          .map(line -> line.substring(line.indexOf('/')))
          .findFirst();
    } catch (IOException _) {
      return Optional.empty(); // It is another user's.
    }
  }
}
