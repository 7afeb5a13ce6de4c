package io.jccl.runtime.rma;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.DataType;
import io.jccl.runtime.kernel.Tile;
import io.jccl.runtime.p2p.BadFrameException;
import io.jccl.runtime.p2p.FrameKind;
import io.jccl.runtime.p2p.Payload;
import io.jccl.runtime.p2p.WindowPart;
import io.jccl.runtime.p2p.WindowTarget;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * A part of a window in memory that this rank can address: control words, and then the elements.
 * One of those words is a mutex, under which elements are changed atomically.
 */
final class MappedPart implements WindowPart, WindowTarget {
  static final int LOCK_REQUESTS = 1;
  static final int LOCK_RELEASES = 2;

  /** How many holders of the lock have closed without releasing it. */
  static final int LOCK_ABANDONS = 3;

  /** One more than the rank of the first of those. */
  static final int LOCK_ABANDONED_BY = 4;

  /** From here on, a count of signals for each source. */
  static final int SIGNALS = 5;

  private static final int MUTEX = 0;
  private static final int TILE_BYTES = 8 * 1024;
  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private final MemorySegment control;
  private final HostBuffer elements;
  private final Payload payload;
  private final Runnable guard;

  /** Takes a guard that throws once the holder of the mutex may have died. */
  MappedPart(MemorySegment memory, DataType type, int ranks, Runnable guard) {
    this.control = memory.asSlice(0, controlBytes(ranks));
    this.elements = HostBuffer.viewing(memory.asSlice(control.byteSize()), type);
    this.payload = new Payload.OnHost(elements);
    this.guard = guard;
  }

  static long controlBytes(int ranks) {
    return Math.ceilDiv((long) (SIGNALS + ranks) * Long.BYTES, 64) * 64;
  }

  static boolean canAccumulate(DataType type, BuiltInOp op) {
    return type instanceof BuiltInType && op != BuiltInOp.AVG && op.supports(type);
  }

  static boolean hasAtomics(DataType type) {
    return type instanceof BuiltInType && !type.isFloatingPoint() && type.byteSize() >= 4;
  }

  HostBuffer elements() {
    return elements;
  }

  @Override
  public void put(Payload data, long first) {
    copy(data, 0, payload, first, data.bytes());
  }

  @Override
  public void get(Payload into, long first) {
    VarHandle.acquireFence();
    copy(payload, first, into, 0, into.bytes());
  }

  @Override
  public void accumulate(Payload data, BuiltInOp op, long first) {
    MemorySegment tile = tileFor(data.bytes());
    for (long done = 0; done < data.bytes(); done += TILE_BYTES) {
      long bytes = Math.min(TILE_BYTES, data.bytes() - done);
      data.read(done, tile, 0, bytes);
      lock();
      try {
        combine(op, first + done, tile, bytes >> elements.lane().shift());
      } finally {
        unlock();
      }
    }
  }

  @Override
  public long atomic(Atomic kind, long index, long value, long expected) {
    if (kind == Atomic.ADD_TO_CONTROL) {
      return (long) WORD.getAndAdd(control, index * Long.BYTES, value);
    }
    lock();
    try {
      long old = read(index);
      if (kind == Atomic.ADD) {
        write(index, old + value);
      } else if ((old - expected) << (Long.SIZE - 8 * elements.lane().byteSize()) == 0) {
        write(index, value);
      }
      return old;
    } finally {
      unlock();
    }
  }

  @Override
  public void flush() {
    VarHandle.fullFence();
  }

  @Override
  public Payload range(long first, long bytes) {
    int width = elements.packing().bytes();
    requireInside(first, bytes, width);
    return new Payload.OnHost(elements.slice(first / width, bytes / width));
  }

  @Override
  public void update(FrameKind kind, long header, long first, MemorySegment data) {
    if (kind == FrameKind.PUT) {
      requireInside(first, data.byteSize(), 1);
      payload.write(first, data, 0, data.byteSize());
      return;
    }
    BuiltInOp op = detailOf(header, BuiltInOp.values());
    BadFrameException.unless(canAccumulate(elements.type(), op), "has the wrong operator");
    requireInside(first, data.byteSize(), elements.lane().byteSize());
    accumulate(new Payload.OnHost(HostBuffer.viewing(data, DataType.INT8)), op, first);
  }

  @Override
  public long answer(long header, MemorySegment words) {
    Atomic kind = detailOf(header, Atomic.values());
    long index = words.get(JAVA_LONG_UNALIGNED, 0);
    BadFrameException.unless(
        kind == Atomic.ADD_TO_CONTROL
            ? index > MUTEX && index < control.byteSize() / Long.BYTES
            : index >= 0 && index < elements.count() && hasAtomics(elements.type()),
        "is out of its window's bounds");
    return atomic(
        kind,
        index,
        words.getAtIndex(JAVA_LONG_UNALIGNED, 1),
        words.getAtIndex(JAVA_LONG_UNALIGNED, 2));
  }

  private void requireInside(long first, long bytes, int unit) {
    BadFrameException.unless(
        first >= 0
            && bytes >= 0
            && bytes <= payload.bytes() - first
            && first % unit == 0
            && bytes % unit == 0,
        "is out of its window's bounds");
  }

  private void combine(BuiltInOp op, long at, MemorySegment operands, long count) {
    BuiltInType type = elements.lane();
    MemorySegment memory = elements.segment();
    Tile sum = Tile.of(type, op);
    Tile term = Tile.of(type, op);
    for (long done = 0; done < count; done += sum.capacity()) {
      int piece = (int) Math.min(sum.capacity(), count - done);
      long offset = done << type.shift();
      sum.load(type, memory, at + offset, piece);
      term.load(type, operands, offset, piece);
      sum.combine(op, term, piece);
      sum.store(type, memory, at + offset, piece);
    }
  }

  private long read(long index) {
    if (elements.lane().byteSize() == Long.BYTES) {
      return elements.segment().getAtIndex(JAVA_LONG, index);
    }
    int bits = elements.segment().getAtIndex(JAVA_INT, index);
    return elements.lane() == BuiltInType.UINT32 ? Integer.toUnsignedLong(bits) : bits;
  }

  private void write(long index, long value) {
    if (elements.lane().byteSize() == Long.BYTES) {
      elements.segment().setAtIndex(JAVA_LONG, index, value);
    } else {
      elements.segment().setAtIndex(JAVA_INT, index, (int) value);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The holder may need this very core.
  private void lock() {
    while (!WORD.compareAndSet(control, (long) MUTEX, 0L, 1L)) {
      guard.run();
      Thread.yield();
    }
  }

  private void unlock() {
    WORD.setRelease(control, (long) MUTEX, 0L);
  }

  private static void copy(Payload from, long fromAt, Payload to, long toAt, long bytes) {
    MemorySegment target = to.plain();
    MemorySegment source = from.plain();
    if (target != null) {
      from.read(fromAt, target, toAt, bytes);
    } else if (source != null) {
      to.write(toAt, source, fromAt, bytes);
    } else {
      MemorySegment tile = tileFor(bytes);
      for (long done = 0; done < bytes; done += TILE_BYTES) {
        from.read(fromAt + done, tile, 0, Math.min(TILE_BYTES, bytes - done));
        to.write(toAt + done, tile, 0, Math.min(TILE_BYTES, bytes - done));
      }
    }
  }

  private static MemorySegment tileFor(long bytes) {
    return MemorySegment.ofArray(new byte[(int) Math.min(TILE_BYTES, bytes)]);
  }

  private static <T> T detailOf(long header, T[] known) {
    BadFrameException.unless(FrameKind.detailOf(header) < known.length, "asks for nothing known");
    return known[FrameKind.detailOf(header)];
  }
}
