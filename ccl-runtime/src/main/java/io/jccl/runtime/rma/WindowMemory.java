package io.jccl.runtime.rma;

import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.shm.SharedMemory;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One rank's memory for a window, and its mappings of its neighbours'. */
final class WindowMemory implements AutoCloseable {
  private final Arena arena = Arena.ofShared();
  private final @Nullable SharedMemory shared;
  private final MemorySegment memory;

  WindowMemory(long bytes, boolean hasNeighbours) {
    this.shared = hasNeighbours ? share(bytes) : null;
    this.memory = shared == null ? arena.allocate(bytes, 64) : shared.contents();
  }

  MemorySegment memory() {
    return memory;
  }

  /** Returns what neighbours need to map the memory; no bytes if they cannot. */
  byte[] address() {
    return shared == null ? new byte[0] : shared.address();
  }

  Optional<MemorySegment> map(byte[] address) {
    try {
      return address.length == 0 ? Optional.empty() : Optional.of(SharedMemory.map(address, arena));
    } catch (IOException e) {
      warn(e);
      return Optional.empty();
    }
  }

  void seal() {
    if (shared != null) {
      shared.seal();
    }
  }

  @Override
  public void close() {
    arena.close();
    if (shared != null) {
      shared.close();
    }
  }

  private static @Nullable SharedMemory share(long bytes) {
    try {
      return new SharedMemory(bytes);
    } catch (IOException e) {
      warn(e);
      return null;
    }
  }

  private static void warn(IOException failure) {
    System.getLogger("io.jccl")
        .log(
            Level.WARNING,
            "A window is reached by messages within its node: " + SharedDirectory.explain(failure));
  }
}
