package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.LocalOperations;
import io.jccl.spi.CollectiveCheck;
import io.jccl.train.DispatchPlanner.Delivery;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Moves rows between ranks, through working memory that all routings of some experts share. */
final class RowExchange implements AutoCloseable {
  private final Communicator comm;
  private final boolean hasStream;
  private final Collectives calls;
  private final LocalOperations local;
  private final Map<Key, Scratch> scratch = new HashMap<>();
  private final StagingWindow staging;
  private boolean closed;

  /** What a piece of working memory is for. Two that are in use together differ in this. */
  enum Use {
    OUTBOX,
    INBOX,
    RELAYED,
    PER_ROW
  }

  private record Key(Use use, boolean onDevice) {}

  RowExchange(Communicator comm, @Nullable DeviceStream stream) {
    this.comm = comm;
    this.hasStream = stream != null;
    this.calls = stream == null ? comm : comm.on(stream);
    this.local = calls.local();
    this.staging = new StagingWindow(comm);
  }

  Communicator comm() {
    return comm;
  }

  boolean isClosed() {
    return closed;
  }

  LocalOperations local() {
    return local;
  }

  /** Throws an IllegalArgumentException unless a buffer is live, and where calls can use it. */
  void requireUsable(Buffer buffer, boolean written) {
    CollectiveCheck.require(!closed, "the experts are closed.");
    CollectiveCheck.require(
        buffer.isOnDevice() || !hasStream, "%s is on the host, but there is a stream.", buffer);
    if (buffer.isOnDevice()) {
      var _ = comm.device().addressOf(buffer);
      return;
    }
    // An empty operation makes all the checks.
    Buffer none = buffer.slice(0, 0);
    if (written) {
      local.clear(none);
    } else {
      local.copy(none, scratch(Use.PER_ROW, buffer, buffer.type(), 0));
    }
  }

  /** Throws an IllegalArgumentException if a call's output overlaps another of its buffers. */
  void requireApart(Buffer output, Buffer... others) {
    for (Buffer other : others) {
      CollectiveCheck.require(
          !overlap(output, other), "%s overlaps the output, %s.", other, output);
    }
  }

  /** Returns working memory in the same place as a buffer. */
  Buffer scratch(Use use, Buffer beside, DataType type, long count) {
    return scratch
        .computeIfAbsent(new Key(use, beside.isOnDevice()), key -> new Scratch(comm, key.onDevice))
        .get(type, count);
  }

  /** Has rows like those of a buffer packed, sends them, and returns those that arrive. */
  Buffer send(Hop hop, long width, Buffer like, Consumer<Buffer> packer, Use arrivals) {
    Buffer outbox = scratch(Use.OUTBOX, like, like.type(), hop.rowsSent() * width);
    Buffer inbox = scratch(arrivals, like, like.type(), hop.rowsReceived() * width);
    packer.accept(outbox);
    calls.allToAllV(outbox, elements(hop.sent(), width), inbox, elements(hop.received(), width));
    return inbox;
  }

  /** Has tokens packed, takes them to the ranks of this node, and copies each to its rows. */
  void deliver(
      Hop hop, List<Delivery> deliveries, long width, Buffer rows, Consumer<Buffer> packer) {
    DataType type = rows.type();
    long packed = hop.rowsSent() * width;
    if (!rows.isOnDevice() && staging.reserve(packed * type.byteSize())) {
      packer.accept(staging.partOf(comm.rank(), type, 0, packed));
      staging.open();
      for (Delivery each : deliveries) {
        Buffer tokens =
            staging.partOf(each.holder(), type, each.first() * width, each.tokens() * width);
        each.toRows().apply(local, width, tokens, rows);
      }
      return;
    }
    Buffer inbox = send(hop, width, rows, packer, Use.INBOX);
    long first = 0;
    for (Delivery each : deliveries) {
      each.toRows().apply(local, width, inbox.slice(first, each.tokens() * width), rows);
      first += each.tokens() * width;
    }
  }

  /** Collectively makes room for {@link #stage}, and returns whether there is any. */
  boolean canStage(NodeCombinePlan plan, long width, Buffer rows) {
    return !rows.isOnDevice()
        && staging.reserve(plan.rowsToWindow.to().length * width * rows.type().byteSize());
  }

  /** Brings all of this rank's slots' rows within its reach, and returns the plan's sources. */
  List<Buffer> stage(NodeCombinePlan plan, long width, Buffer rows) {
    List<Buffer> sources = new ArrayList<>();
    for (int i = 0; i < plan.node.length; i++) {
      Buffer part = staging.partOf(plan.node[i], rows.type(), 0, plan.staged[i] * width);
      if (plan.node[i] == comm.rank()) {
        plan.rowsToWindow.apply(local, width, rows, part);
      }
      sources.add(plan.node[i] == comm.rank() ? rows : part);
    }
    if (plan.node.length < comm.size()) {
      sources.add(
          send(
              plan.far,
              width,
              rows,
              out -> plan.rowsToFar.apply(local, width, rows, out),
              Use.INBOX));
    }
    staging.open();
    return sources;
  }

  @Override
  public void close() {
    closed = true;
    staging.close();
    scratch.values().forEach(Scratch::close);
  }

  private boolean overlap(Buffer a, Buffer b) {
    if (a.count() == 0 || b.count() == 0 || a.isOnDevice() != b.isOnDevice()) {
      return false;
    }
    if (!a.isOnDevice()) {
      return a.segment().asOverlappingSlice(b.segment()).isPresent();
    }
    long distance = comm.device().addressOf(b) - comm.device().addressOf(a);
    return distance < a.count() * a.type().byteSize()
        && -distance < b.count() * b.type().byteSize();
  }

  private static long[] elements(int[] rows, long width) {
    return Arrays.stream(rows).mapToLong(count -> count * width).toArray();
  }
}
