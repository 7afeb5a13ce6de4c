package io.jccl.runtime.call;

import static java.util.Objects.requireNonNull;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.algorithms.schedule.Geometry;
import io.jccl.runtime.call.CallKind.Counts;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.LocationOp;
import io.jccl.spi.Packing;
import io.jccl.spi.UserOp;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The checked arguments of one call. Blocking calls refill an instance, and so allocate nothing.
 * Every check throws an {@link IllegalArgumentException} that names what is wrong.
 */
public final class Call {
  /** Stands for a buffer that this rank does not have. */
  public static final HostBuffer NOTHING = HostBuffer.viewing(MemorySegment.NULL, DataType.INT8);

  /** Private counts cannot take part in the choice of algorithm, so this stands in, per rank. */
  private static final long NOMINAL_BLOCK_BYTES = 64 * 1024;

  private final int rank;
  private final int size;
  private final boolean asynchronous;
  private CallKind kind = CallKind.BARRIER;
  private HostBuffer in = NOTHING;
  private HostBuffer out = NOTHING;
  private BuiltInType lane = BuiltInType.INT8;
  private int elementBytes;
  private boolean custom;
  private boolean hasPadding;
  private ReduceOp op = BuiltInOp.SUM;
  private int root;
  private long count;
  private long countsHash;
  private long bytes;
  private boolean inPlace;
  private @Nullable Layout inLayout;
  private @Nullable Layout outLayout;

  public Call(int rank, int size, boolean asynchronous) {
    this.rank = rank;
    this.size = size;
    this.asynchronous = asynchronous;
  }

  /**
   * Takes the arguments that all forms have; {@code op} and {@code root} count where they apply.
   */
  public void begin(
      CallKind kind,
      @Nullable Buffer input,
      @Nullable Buffer output,
      @Nullable ReduceOp op,
      int root) {
    if (root < 0 || root >= size) {
      throw refusal("the root is %s, but ranks go from 0 to %s", root, size - 1);
    }
    boolean reads = rank == root || !kind.readsAtRootOnly();
    boolean writes = rank == root || !kind.writesAtRootOnly();
    this.kind = kind;
    this.root = root;
    this.in = reads ? usable(input, "the input") : NOTHING;
    this.out = writes ? usable(output, "the output") : NOTHING;
    Packing packing = (reads ? in : out).packing();
    this.lane = packing.lane();
    this.elementBytes = packing.bytes();
    this.hasPadding = in.padded() != null || out.padded() != null;
    if (writes && !out.packing().equals(packing)) {
      throw refusal("the input's type is %s but the output's is %s", in.type(), out.type());
    }
    if (out.isReadOnly() && !(kind == CallKind.BROADCAST && rank == root)) {
      throw refusal("the output is read-only");
    }
    this.op = kind.reduces() ? operator(op) : BuiltInOp.SUM;
    this.custom = packing.lanes() > 1 || !(this.op instanceof BuiltInOp);
  }

  /** Completes a call whose blocks are all the same size. */
  public void withEqualBlocks() {
    int inBlocks = kind.readsAllBlocks() ? size : 1;
    int outBlocks = kind.writesAllBlocks() ? size : 1;
    if (inBlocks > 1 && outBlocks > 1 && in.count() % size != 0) {
      throw refusal("the input's size, %s, is no multiple of the %s ranks", in, size);
    }
    count = inBlocks == 1 ? in.count() : outBlocks == 1 ? out.count() : in.count() / size;
    requireCount(in, count * inBlocks, rank == root || !kind.readsAtRootOnly(), "input");
    requireCount(out, count * outBlocks, rank == root || !kind.writesAtRootOnly(), "output");
    countsHash = 0;
    bytes = count * Math.max(inBlocks, outBlocks) * elementBytes;
    findOverlap(inBlocks == outBlocks ? 0 : rank * count);
  }

  /**
   * Completes a V form that gathers or scatters; the arrays describe the buffer with all blocks.
   */
  public void withBlocks(long @Nullable [] counts, long @Nullable [] offsets) {
    boolean gathers = kind.writesAllBlocks();
    HostBuffer own = gathers ? in : out;
    Layout layout = inLayout();
    if (kind.isRooted() && rank != root) {
      layout.fillOwn(rank, own.count());
    } else {
      layout.fill(counts, offsets, gathers ? out : in, gathers ? "the output" : "the input");
      requireCount(own, layout.count(rank), true, gathers ? "input" : "output");
    }
    if (gathers) {
      layout.requireDisjoint();
    }
    boolean common = kind.counts() == Counts.COMMON;
    count = common ? layout.total() : 0;
    countsHash = common ? layout.hashOfCounts() : 0;
    bytes = common ? count * elementBytes : size * NOMINAL_BLOCK_BYTES;
    findOverlap(layout.offset(rank));
  }

  /** Completes an allToAllV. */
  public void withBlocks(
      long @Nullable [] sendCounts,
      long @Nullable [] sendOffsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    if (outLayout == null) {
      outLayout = new Layout(size);
    }
    Layout sent = inLayout();
    sent.fill(sendCounts, sendOffsets, in, "the input");
    outLayout.fill(receiveCounts, receiveOffsets, out, "the output");
    outLayout.requireDisjoint();
    if (sent.count(rank) != outLayout.count(rank)) {
      throw refusal(
          "rank %s sends itself %s elements, but its receive count is %s",
          rank, sent.count(rank), outLayout.count(rank));
    }
    if (in.overlaps(out)) {
      throw refusal("the input and the output overlap");
    }
    count = 0;
    countsHash = 0;
    bytes = size * NOMINAL_BLOCK_BYTES;
    inPlace = false;
  }

  /** Completes a call that has no schedule, with what the ranks compare of it. */
  public void withSignature(long count, long countsHash) {
    this.count = count;
    this.countsHash = countsHash;
    bytes = 0;
    inPlace = false;
  }

  /** Gives a schedule's blocks this call's sizes. */
  public void bind(Geometry geometry, long chunkLimit) {
    if (kind.counts() == Counts.EQUAL) {
      geometry.bind(count, chunkLimit);
    } else {
      Layout second = kind == CallKind.ALL_TO_ALL_V ? requireNonNull(outLayout) : inLayout();
      geometry.bind(inLayout().parts(), second.parts(), kind.counts() == Counts.COMMON, chunkLimit);
    }
  }

  /** Has an ended call made again, on buffers that pass its checks as the last ones did. */
  public void resume(HostBuffer input, HostBuffer output) {
    in = input;
    out = output;
  }

  /** Lets go of the caller's buffers. */
  public void end() {
    in = NOTHING;
    out = NOTHING;
  }

  public int rank() {
    return rank;
  }

  public boolean isAsynchronous() {
    return asynchronous;
  }

  public CallKind kind() {
    return kind;
  }

  public HostBuffer in() {
    return in;
  }

  public HostBuffer out() {
    return out;
  }

  /** Returns the type of one of its buffers. They all have the same values. */
  public DataType type() {
    return (rank == root || !kind.readsAtRootOnly() ? in : out).type();
  }

  public BuiltInType lane() {
    return lane;
  }

  public ReduceOp op() {
    return op;
  }

  /** Returns whether its elements are records, or its operator is not built in. */
  public boolean isCustom() {
    return custom;
  }

  public boolean hasPadding() {
    return hasPadding;
  }

  public int root() {
    return root;
  }

  /** Returns {@link Signature#count}. */
  public long count() {
    return count;
  }

  /** Returns {@link Signature#countsHash}. */
  public long countsHash() {
    return countsHash;
  }

  /** Returns the size by which the algorithm is chosen, which is the same on all ranks. */
  public long bytes() {
    return bytes;
  }

  public boolean isInPlace() {
    return inPlace;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  static IllegalArgumentException refusal(String format, Object... values) {
    return new IllegalArgumentException(format.formatted(values));
  }

  private HostBuffer usable(@Nullable Buffer buffer, String name) {
    if (!(buffer instanceof HostBuffer host)) {
      throw refusal("%s is null", name);
    }
    if (!host.isAlive()) {
      throw refusal("%s has been freed: it, or its arena, is closed", name);
    }
    if (host.isConfined()
        && (asynchronous || !host.segment().isAccessibleBy(Thread.currentThread()))) {
      throw refusal(
          asynchronous
              ? "%s is in a confined arena, but an asynchronous call may run on another thread"
              : "%s is in an arena that is confined to another thread",
          name);
    }
    return host;
  }

  private ReduceOp operator(@Nullable ReduceOp known) {
    if (known == null) {
      throw refusal("the operator is null");
    }
    if (!known.supports(type())) {
      throw refusal(
          "the operator %s is for %s, not for the type %s", known, domainOf(known), type());
    }
    if (known == BuiltInOp.AVG && (kind == CallKind.SCAN || kind == CallKind.EXCLUSIVE_SCAN)) {
      throw refusal("the operator AVG has no meaning in a scan");
    }
    return known;
  }

  private String domainOf(ReduceOp operator) {
    return switch (operator) {
      case UserOp own -> own.type().toString();
      case LocationOp _ -> "records of a number and an integer";
      case BuiltInOp _ ->
          BuiltInOp.SUM.supports(type()) ? "integers" : "numbers in the native order";
    };
  }

  private void requireCount(HostBuffer buffer, long expected, boolean applies, String name) {
    if (applies && buffer.count() != expected) {
      throw refusal(
          "the %s has the wrong size: it is %s, and must be %s x %s",
          name, buffer, expected, type());
    }
  }

  /** Allows only the overlap in which the smaller buffer starts so many elements into the other. */
  private void findOverlap(long ownOffset) {
    inPlace = kind.collective() == Collective.BROADCAST || in.overlaps(out);
    long distance =
        kind.writesAllBlocks() ? in.address() - out.address() : out.address() - in.address();
    if (inPlace
        && (distance != ownOffset * in.type().byteSize()
            || (hasPadding && !in.type().equals(out.type())))) {
      throw refusal(
          "the input and the output overlap, and the call is not in place, for which %s",
          kind.readsAllBlocks() == kind.writesAllBlocks()
              ? "they must be the same memory"
              : "the smaller must be exactly this rank's block of the larger");
    }
  }

  private Layout inLayout() {
    if (inLayout == null) {
      inLayout = new Layout(size);
    }
    return inLayout;
  }
}
