package io.jccl.runtime.transport.shm;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** This rank's read-only mappings of one peer's shared buffers. */
final class PeerMappings implements AutoCloseable {
  private final long pid;
  private final List<Mapping> mappings = new ArrayList<>();

  private record Mapping(long nonce, Arena arena, MemorySegment whole) {}

  PeerMappings(long pid) {
    this.pid = pid;
  }

  /** Returns whether the kernel lets this process open the peer's descriptors. */
  boolean canOpen(long nonce, int descriptor) {
    try (Arena arena = Arena.ofConfined()) {
      SharedFile.map(SharedFile.pathOf(pid, descriptor), nonce, MapMode.READ_ONLY, arena);
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  /** Returns a buffer, and maps it if it is new. */
  MemorySegment select(long nonce, int descriptor) throws IOException {
    for (int i = mappings.size() - 1; i >= 0; i--) {
      if (mappings.get(i).nonce == nonce) {
        return mappings.get(i).whole;
      }
    }
    dropFreed();
    Arena arena = Arena.ofShared();
    try {
      Path path = SharedFile.pathOf(pid, descriptor);
      mappings.add(
          new Mapping(nonce, arena, SharedFile.map(path, nonce, MapMode.READ_ONLY, arena)));
      return mappings.getLast().whole;
    } catch (IOException e) {
      arena.close();
      throw e;
    }
  }

  /** Unmaps what the peer has freed, whose memory a mapping would keep alive. */
  void dropFreed() {
    for (int i = mappings.size() - 1; i >= 0; i--) {
      if (SharedFile.nonceOf(mappings.get(i).whole) != mappings.get(i).nonce) {
        mappings.remove(i).arena.close();
      }
    }
  }

  @Override
  public void close() {
    mappings.forEach(mapping -> mapping.arena.close());
    mappings.clear();
  }
}
