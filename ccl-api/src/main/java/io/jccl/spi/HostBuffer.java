package io.jccl.spi;

import io.jccl.Buffer;
import io.jccl.DataType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A buffer in host memory, which keeps at hand what every call checks. */
public final class HostBuffer implements Buffer {
  private static final Thread STRANGER =
      Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

  private final MemorySegment segment;
  private final MemorySegment.Scope scope;
  private final DataType type;
  private final Packing packing;
  private final @Nullable RecordType padded;
  private final long bytes;
  private final long count;
  private final long address;
  private final boolean readOnly;
  private final boolean confined;
  private final @Nullable Runnable free;

  private HostBuffer(MemorySegment segment, DataType type, @Nullable Runnable free) {
    this.type = type;
    this.packing = Packing.of(type);
    this.padded = type instanceof RecordType record && record.hasPadding() ? record : null;
    this.bytes = segment.byteSize();
    long rest = bytes % type.byteSize();
    if (rest != 0 && rest < dataEnd()) {
      throw new IllegalArgumentException(
          "A segment of %s bytes does not hold a whole number of %s, which take %s bytes each."
              .formatted(bytes, type, type.byteSize()));
    }
    this.segment = segment;
    this.scope = segment.scope();
    this.count = Math.ceilDiv(bytes, type.byteSize());
    this.address = segment.address();
    this.readOnly = segment.isReadOnly();
    this.confined = !segment.isAccessibleBy(STRANGER);
    this.free = free;
  }

  /** Returns a view of memory that someone else frees. */
  public static HostBuffer viewing(MemorySegment segment, DataType type) {
    return new HostBuffer(segment, type, null);
  }

  /** Returns a buffer whose every {@link #close} runs {@code free}. */
  public static HostBuffer owning(MemorySegment segment, DataType type, Runnable free) {
    return new HostBuffer(segment, type, free);
  }

  @Override
  public DataType type() {
    return type;
  }

  public Packing packing() {
    return packing;
  }

  /** Returns the type, if that is built in; see {@link Packing#lane}. */
  public BuiltInType lane() {
    return packing.lane();
  }

  /** Returns the type if it has padding, and else null. */
  public @Nullable RecordType padded() {
    return padded;
  }

  @Override
  public long count() {
    return count;
  }

  @Override
  public boolean isOnDevice() {
    return false;
  }

  @Override
  public MemorySegment segment() {
    return segment;
  }

  /** Returns the native address, or the offset into the array. */
  public long address() {
    return address;
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  public boolean isAlive() {
    return scope.isAlive();
  }

  /** Returns whether only one thread may use the memory. */
  public boolean isConfined() {
    return confined;
  }

  /** Returns whether the two buffers have a byte in common. */
  public boolean overlaps(HostBuffer other) {
    if (address >= other.address + other.bytes
        || other.address >= address + bytes
        || count == 0
        || other.count == 0
        || (padded != null && liesInThePaddingOf(other))) {
      return false;
    }
    if (this == other || (segment.isNative() && other.segment.isNative())) {
      return true;
    }
    // The scopes of heap segments are equal when their arrays are the same.
    return scope.equals(other.scope);
  }

  @Override
  public HostBuffer slice(long offset, long length) {
    if (offset < 0 || length < 0 || length > count - offset) {
      throw new IllegalArgumentException(
          "A slice of %s elements at offset %s is not inside %s.".formatted(length, offset, this));
    }
    long start = Math.min(offset * type.byteSize(), bytes);
    return viewing(segment.asSlice(start, Math.min(length * type.byteSize(), bytes - start)), type);
  }

  @Override
  public void close() {
    if (free != null) {
      free.run();
    }
  }

  @Override
  public String toString() {
    return count + " x " + type;
  }

  /** Is true of two columns of one matrix. */
  private boolean liesInThePaddingOf(HostBuffer other) {
    long start = Math.floorMod(address - other.address, type.byteSize());
    return type.byteSize() == other.type.byteSize()
        && start >= other.dataEnd()
        && start + dataEnd() <= type.byteSize();
  }

  private long dataEnd() {
    return padded == null ? type.byteSize() : padded.dataEnd();
  }
}
