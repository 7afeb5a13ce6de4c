package io.jccl.runtime.transport.shm;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.spi.HostBuffer;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The buffers that one rank has allocated. Safe for many threads. */
public final class SharedBuffers implements AutoCloseable {
  /** Below this, a copy is quicker than waiting for the peer to return a loan. */
  public static final int LEAST_LOAN = 8 * 1024;

  private static final long LARGEST = 1L << 46;

  private final boolean hasNeighbours;
  private final Set<Runnable> live = new HashSet<>();
  private volatile Region[] regions = {};
  private boolean warned;
  private boolean closed;

  /** Memory that peers can map. */
  public record Region(long address, long bytes, long nonce, int descriptor) {
    long offsetInFile(long inside) {
      return inside - address + SharedFile.PAGE;
    }
  }

  public SharedBuffers(boolean hasNeighbours) {
    this.hasNeighbours = hasNeighbours;
  }

  /** Does {@link io.jccl.Communicator#allocate}. */
  public synchronized Buffer allocate(DataType type, long count) {
    if (closed) {
      throw new IllegalStateException("The communicator is closed.");
    }
    if (count < 0 || count > LARGEST / type.byteSize()) {
      throw new IllegalArgumentException("Cannot allocate %s x %s.".formatted(count, type));
    }
    long bytes = count * type.byteSize();
    if (hasNeighbours && bytes >= LEAST_LOAN) {
      try {
        return share(SharedFile.createNameless(bytes), type);
      } catch (IOException e) {
        warnOnce(e);
      }
    }
    Arena arena = Arena.ofShared();
    return own(arena.allocate(bytes, ShmQueue.LINE), type, arena::close);
  }

  /** Returns the region that holds a segment, if one does. */
  public @Nullable Region regionOf(MemorySegment segment) {
    if (segment.isMapped()) {
      long address = segment.address();
      for (Region region : regions) {
        if (address >= region.address && address < region.address + region.bytes) {
          return region;
        }
      }
    }
    return null;
  }

  @Override
  public synchronized void close() {
    closed = true;
    List.copyOf(live).forEach(this::free);
  }

  private Buffer share(SharedFile file, DataType type) {
    MemorySegment memory = file.contents();
    var region = new Region(memory.address(), memory.byteSize(), file.nonce(), file.descriptor());
    if (file.descriptor() >= 0) {
      regions = Stream.concat(Arrays.stream(regions), Stream.of(region)).toArray(Region[]::new);
    }
    return own(
        memory,
        type,
        () -> {
          regions = Arrays.stream(regions).filter(r -> !r.equals(region)).toArray(Region[]::new);
          file.close();
        });
  }

  private Buffer own(MemorySegment memory, DataType type, Runnable release) {
    live.add(release);
    return HostBuffer.owning(memory, type, () -> free(release));
  }

  private synchronized void free(Runnable release) {
    if (live.remove(release)) {
      release.run();
    }
  }

  private void warnOnce(IOException failure) {
    if (!warned) {
      warned = true;
      System.getLogger("io.jccl")
          .log(
              Level.WARNING,
              "A buffer is in private memory, and will be copied: "
                  + SharedDirectory.explain(failure));
    }
  }
}
