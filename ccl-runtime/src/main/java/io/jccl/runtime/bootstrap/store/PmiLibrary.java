package io.jccl.runtime.bootstrap.store;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** PMI-1 through Slurm's own library, which reaches an srun that was given no {@code --mpi}. */
final class PmiLibrary extends ProcessManager {
  private static final int LONGEST = 1024;

  private final CLibrary pmi;

  PmiLibrary() throws IOException {
    pmi = CLibrary.load(List.of("libpmi.so.0"));
  }

  @Override
  String broadcast(@Nullable String value) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment name = arena.allocate(LONGEST);
      MemorySegment key = arena.allocateFrom(KEY);
      MemorySegment found = arena.allocate(LONGEST);
      pmi.require("PMI_Init", arena.allocate(JAVA_INT));
      pmi.require("PMI_KVS_Get_my_name", name, LONGEST);
      if (value != null) {
        pmi.require("PMI_KVS_Put", name, key, arena.allocateFrom(value));
        pmi.require("PMI_KVS_Commit", name);
      }
      pmi.require("PMI_Barrier");
      pmi.require("PMI_KVS_Get", name, key, found, LONGEST);
      pmi.require("PMI_Finalize");
      return found.getString(0);
    }
  }
}
