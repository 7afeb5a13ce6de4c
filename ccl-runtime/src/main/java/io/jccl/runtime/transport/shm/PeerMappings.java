package io.jccl.runtime.transport.shm;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.util.Arrays;
import java.util.stream.Stream;

/** This rank's read-only mappings of one peer's {@link SharedBuffers}. Safe for many threads. */
final class PeerMappings implements AutoCloseable {
  private final long pid;
  private volatile Mapping[] mappings = {};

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

  /** Returns a file, and maps it if it is new. */
  MemorySegment select(long nonce, int descriptor) throws IOException {
    for (Mapping mapping : mappings) {
      if (mapping.nonce == nonce) {
        return mapping.whole;
      }
    }
    return map(nonce, descriptor);
  }

  /** Unmaps what the peer has freed, whose memory a mapping would keep alive. */
  synchronized void dropFreed() {
    for (Mapping mapping : mappings) {
      if (SharedFile.nonceOf(mapping.whole) != mapping.nonce) {
        mappings = Stream.of(mappings).filter(m -> !m.equals(mapping)).toArray(Mapping[]::new);
        mapping.arena.close();
      }
    }
  }

  @Override
  public synchronized void close() {
    for (Mapping mapping : mappings) {
      mapping.arena.close();
    }
    mappings = new Mapping[0];
  }

  private synchronized MemorySegment map(long nonce, int descriptor) throws IOException {
    dropFreed();
    Arena arena = Arena.ofShared();
    MemorySegment whole;
    try {
      whole = SharedFile.map(SharedFile.pathOf(pid, descriptor), nonce, MapMode.READ_ONLY, arena);
    } catch (IOException e) {
      arena.close();
      throw e;
    }
    Mapping[] more = Arrays.copyOf(mappings, mappings.length + 1);
    more[mappings.length] = new Mapping(nonce, arena, whole);
    mappings = more;
    return whole;
  }
}
