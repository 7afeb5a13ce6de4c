package io.jccl.runtime.rma;

import static io.jccl.Messages.NOBODY;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.p2p.Payload;
import io.jccl.runtime.p2p.WindowEndpoint;
import io.jccl.runtime.p2p.WindowPart;
import io.jccl.runtime.p2p.WindowPart.Atomic;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.Packing;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.Optional;

/** The {@link Window}. It checks each call, and hands it to the part that it concerns. */
final class WindowImpl implements Window {
  private final Windows owner;
  private final WindowEndpoint endpoint;
  private final DataType type;
  private final MappedPart own;
  private final List<WindowPart> parts;
  private final long[] counts;

  /** By source; guarded by the engine's lock. */
  private final long[] signalsUsed;

  private volatile boolean closed;

  WindowImpl(
      Windows owner,
      WindowEndpoint endpoint,
      MappedPart own,
      List<WindowPart> parts,
      long[] counts) {
    this.owner = owner;
    this.endpoint = endpoint;
    this.type = own.elements().type();
    this.own = own;
    this.parts = parts;
    this.counts = counts;
    this.signalsUsed = new long[counts.length];
  }

  @Override
  public long count(int rank) {
    return rank == NOBODY ? 0 : counts[known("count", rank)];
  }

  @Override
  public Buffer local() {
    return own.elements();
  }

  @Override
  public Optional<Buffer> direct(int rank) {
    return partOf("direct", rank) instanceof MappedPart near
        ? Optional.of(near.elements())
        : Optional.empty();
  }

  @Override
  public void put(Buffer data, int rank, long offset) {
    part("put", rank).put(load("put", data, false, rank, offset), byteAt(offset));
  }

  @Override
  public void get(Buffer into, int rank, long offset) {
    part("get", rank).get(load("get", into, true, rank, offset), byteAt(offset));
  }

  @Override
  public void accumulate(Buffer data, ReduceOp op, int rank, long offset) {
    if (!(op instanceof BuiltInOp known) || !MappedPart.canAccumulate(type, known)) {
      throw new IllegalArgumentException(
          "accumulate: a window of %s cannot take the operator %s.".formatted(type, op));
    }
    part("accumulate", rank)
        .accumulate(load("accumulate", data, false, rank, offset), known, byteAt(offset));
  }

  @Override
  public long fetchAndAdd(long value, int rank, long offset) {
    return partWithAtomics("fetchAndAdd", rank, offset).atomic(Atomic.ADD, offset, value, 0);
  }

  @Override
  public long compareAndSwap(long expected, long value, int rank, long offset) {
    return partWithAtomics("compareAndSwap", rank, offset)
        .atomic(Atomic.COMPARE_AND_SWAP, offset, value, expected);
  }

  @Override
  public void putAndSignal(Buffer data, int rank, long offset) {
    put(data, rank, offset);
    flush(rank);
    var _ =
        part("putAndSignal", rank)
            .atomic(Atomic.ADD_TO_CONTROL, MappedPart.SIGNALS + owner.rank(), 1, 0);
  }

  @Override
  public void awaitSignal(int source) {
    if (part("awaitSignal", source) == NoPart.INSTANCE) {
      return;
    }
    endpoint.await(
        "a wait for a signal from",
        source,
        () -> {
          long sent = own.atomic(Atomic.ADD_TO_CONTROL, MappedPart.SIGNALS + source, 0, 0);
          boolean there = sent > signalsUsed[source];
          signalsUsed[source] += there ? 1 : 0;
          return there;
        });
  }

  @Override
  public void flush(int rank) {
    part("flush", rank).flush();
  }

  @Override
  public void flush() {
    requireUsable("flush");
    parts.forEach(WindowPart::flush);
  }

  @Override
  public void fence() {
    flush();
    owner.barrier(CallKind.FENCE, endpoint);
    VarHandle.fullFence();
  }

  @Override
  public Lock lockExclusive(int rank) {
    return TicketLock.acquire(owner, endpoint, part("lockExclusive", rank), rank, true);
  }

  @Override
  public Lock lockShared(int rank) {
    return TicketLock.acquire(owner, endpoint, part("lockShared", rank), rank, false);
  }

  @Override
  public void close() {
    if (!closed && owner.isRunning()) {
      owner.heldLocks().stream().filter(lock -> lock.isOf(endpoint)).forEach(TicketLock::abandon);
      flush();
      // If this throws, peers may still reach the memory, which then lasts as long as the network.
      owner.barrier(CallKind.WINDOW_CLOSE, endpoint);
      closed = true;
      owner.free(endpoint);
    }
    closed = true;
  }

  @Override
  public String toString() {
    return "a window with " + own.elements() + " on rank " + owner.rank();
  }

  private Payload load(String call, Buffer buffer, boolean written, int rank, long offset) {
    HostBuffer memory = owner.payloads().check(call, buffer, written, null);
    Packing wanted = Packing.of(type);
    long bytes = memory.count() * memory.packing().bytes();
    if (!memory.packing().hasValuesOf(wanted) || bytes % wanted.bytes() != 0) {
      throw new IllegalArgumentException(
          "%s: the buffer is %s, but the window's type is %s.".formatted(call, buffer, type));
    }
    requireInside(call, rank, offset, bytes / wanted.bytes());
    Payload payload = owner.payloads().load(buffer, null);
    if (!payload.isReady()) {
      endpoint.await("a wait for the GPU", NOBODY, payload::isReady);
    }
    return payload;
  }

  private WindowPart partWithAtomics(String call, int rank, long offset) {
    if (!MappedPart.hasAtomics(type)) {
      throw new IllegalArgumentException(
          "%s is for windows of 32-bit or 64-bit integers, not of %s.".formatted(call, type));
    }
    WindowPart part = part(call, rank);
    requireInside(call, rank, offset, 1);
    return part;
  }

  private void requireInside(String call, int rank, long offset, long count) {
    if (rank != NOBODY && (offset < 0 || count > counts[rank] - offset)) {
      throw new IllegalArgumentException(
          "%s: %s elements at offset %s are not inside rank %s's part, which has %s."
              .formatted(call, count, offset, rank, counts[rank]));
    }
  }

  private WindowPart part(String call, int rank) {
    requireUsable(call);
    return partOf(call, rank);
  }

  private WindowPart partOf(String call, int rank) {
    return rank == NOBODY ? NoPart.INSTANCE : parts.get(known(call, rank));
  }

  private void requireUsable(String call) {
    if (closed) {
      throw new IllegalStateException("The window is closed.");
    }
    owner.requireRunning(call);
  }

  private int known(String call, int rank) {
    if (rank < 0 || rank >= counts.length) {
      throw new IllegalArgumentException(
          "%s: there is no rank %s; ranks go from 0 to %s."
              .formatted(call, rank, counts.length - 1));
    }
    return rank;
  }

  private long byteAt(long offset) {
    return offset * own.elements().packing().bytes();
  }
}
