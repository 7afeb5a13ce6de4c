package io.jccl.runtime.transport.shm;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.Link;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind {@link io.jccl.Communicator#allocate}. Buffers are carved from a few large
 * files, each of which a neighbour maps once. Safe for many threads.
 */
public final class SharedBuffers {
  private static final long LARGEST = 1L << 46;
  private static final long FILE_BYTES = 256 << 20;

  /** A file's memory goes back only with its last buffer, so one of this size has its own. */
  private static final long LEAST_ALONE = 32 << 20;

  private final boolean hasNeighbours;
  private final List<Heap> heaps = new ArrayList<>();
  private volatile Region[] regions = {};
  private boolean warned;

  /** A buffer that peers can map, and where it lies in its file. */
  record Region(long address, long bytes, SharedFile file, long offset) {}

  /** A file, and its free ranges: the length of each, by its offset. */
  private record Heap(SharedFile file, NavigableMap<Long, Long> free) {
    long take(long bytes) {
      Map.Entry<Long, Long> range =
          free.entrySet().stream()
              .filter(each -> each.getValue() >= bytes)
              .findFirst()
              .orElse(null);
      if (range == null) {
        return -1;
      }
      long offset = range.getKey();
      long rest = range.getValue() - bytes;
      free.remove(offset);
      if (rest > 0) {
        free.put(offset + bytes, rest);
      }
      return offset;
    }

    /** Returns whether all is free now. */
    boolean giveBack(long offset, long bytes) {
      Map.Entry<Long, Long> before = free.lowerEntry(offset);
      long start =
          before != null && before.getKey() + before.getValue() == offset
              ? before.getKey()
              : offset;
      long end = offset + bytes + Objects.requireNonNullElse(free.remove(offset + bytes), 0L);
      free.put(start, end - start);
      return end - start == file.whole().byteSize() - SharedFile.PAGE;
    }
  }

  /** The buffers of one communicator, which its close frees. */
  public final class Owner implements AutoCloseable {
    private final Set<Runnable> live = new HashSet<>();
    private boolean closed;

    /** Does {@link io.jccl.Communicator#allocate}. */
    public synchronized Buffer allocate(DataType type, long count) {
      if (closed) {
        throw new IllegalStateException("The communicator is closed.");
      }
      if (count < 0 || count > LARGEST / type.byteSize()) {
        throw new IllegalArgumentException("Cannot allocate %s x %s.".formatted(count, type));
      }
      Allocation made = allocateBytes(count * type.byteSize());
      live.add(made.release);
      return HostBuffer.owning(made.memory, type, () -> free(made.release));
    }

    @Override
    public synchronized void close() {
      closed = true;
      for (Runnable release : live) {
        release.run();
      }
      live.clear();
    }

    private synchronized void free(Runnable release) {
      if (live.remove(release)) {
        release.run();
      }
    }
  }

  private record Allocation(MemorySegment memory, Runnable release) {}

  SharedBuffers(boolean hasNeighbours) {
    this.hasNeighbours = hasNeighbours;
  }

  public Owner newOwner() {
    return new Owner();
  }

  /** Returns the region that holds a segment, if one does. */
  @Nullable Region regionOf(MemorySegment segment) {
    Region[] sorted = regions;
    int index = segment.isMapped() ? countUpTo(sorted, segment.address()) - 1 : -1;
    return index >= 0 && segment.address() < sorted[index].address + sorted[index].bytes
        ? sorted[index]
        : null;
  }

  /** Each buffer has an arena, so that a use after its close throws. */
  private Allocation allocateBytes(long bytes) {
    Arena arena = Arena.ofShared();
    if (hasNeighbours && bytes >= Link.LEAST_ZERO_COPY) {
      try {
        return share(bytes, arena);
      } catch (IOException e) {
        warnOnce(e);
      }
    }
    return new Allocation(arena.allocate(bytes, ShmQueue.LINE), arena::close);
  }

  private synchronized Allocation share(long bytes, Arena arena) throws IOException {
    long pages = Math.ceilDiv(bytes, SharedFile.PAGE) * SharedFile.PAGE;
    for (Heap heap : pages < LEAST_ALONE ? heaps : List.<Heap>of()) {
      long offset = heap.take(pages);
      if (offset >= 0) {
        return map(heap, offset, pages, bytes, arena);
      }
    }
    long capacity = pages < LEAST_ALONE ? FILE_BYTES : pages;
    var heap = new Heap(SharedFile.create(SharedFile.PAGE + capacity, false), new TreeMap<>());
    heap.free.put((long) SharedFile.PAGE, capacity);
    heaps.add(heap);
    return map(heap, heap.take(pages), pages, bytes, arena);
  }

  private Allocation map(Heap heap, long offset, long pages, long bytes, Arena arena)
      throws IOException {
    MemorySegment memory;
    try {
      heap.file.reserve(offset, pages, SharedDirectory.spareForQueues());
      memory = heap.file.mapPart(offset, bytes, arena);
    } catch (IOException e) {
      giveBack(heap, offset, pages);
      throw e;
    }
    List<Region> sorted = new ArrayList<>(Arrays.asList(regions));
    sorted.add(
        countUpTo(regions, memory.address()),
        new Region(memory.address(), bytes, heap.file, offset));
    regions = sorted.toArray(Region[]::new);
    return new Allocation(
        memory,
        () -> {
          forget(memory.address());
          arena.close();
          giveBack(heap, offset, pages);
        });
  }

  private synchronized void forget(long address) {
    List<Region> sorted = new ArrayList<>(Arrays.asList(regions));
    sorted.remove(countUpTo(regions, address) - 1);
    regions = sorted.toArray(Region[]::new);
  }

  private synchronized void giveBack(Heap heap, long offset, long pages) {
    if (heap.giveBack(offset, pages)) {
      heaps.remove(heap);
      heap.file.close();
    }
  }

  /** Returns how many regions start at or below an address. */
  private static int countUpTo(Region[] sorted, long address) {
    int low = 0;
    for (int high = sorted.length; low < high; ) {
      int middle = (low + high) >>> 1;
      if (sorted[middle].address <= address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private synchronized void warnOnce(IOException failure) {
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
