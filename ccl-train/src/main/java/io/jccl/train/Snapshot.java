package io.jccl.train;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.spi.CollectiveCheck;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** One rank's copy of the last commit that it knows. */
final class Snapshot {
  private final List<Part> parts;
  private List<MemorySegment> saved = List.of();

  /** How many commits the job had made by then; 0 on a rank that has none. */
  private long commits;

  /** One of the things that are committed. */
  sealed interface Part {
    /** Returns a copy, which may lie in the last one. */
    MemorySegment save(MemorySegment last);

    void restore(MemorySegment copy);
  }

  record OfMemory(MemorySegment memory) implements Part {
    @Override
    public MemorySegment save(MemorySegment last) {
      return (last.byteSize() == memory.byteSize() ? last : allocate(memory.byteSize()))
          .copyFrom(memory);
    }

    @Override
    public void restore(MemorySegment copy) {
      memory.copyFrom(copy);
    }

    @Override
    public String toString() {
      return "a buffer of " + memory.byteSize() + " bytes";
    }
  }

  record OfState(Elastic.State state) implements Part {
    @Override
    public MemorySegment save(MemorySegment last) {
      return MemorySegment.ofArray(state.save());
    }

    @Override
    public void restore(MemorySegment copy) {
      state.restore(copy.toArray(JAVA_BYTE));
    }

    @Override
    public String toString() {
      return "a State";
    }
  }

  Snapshot(List<Part> parts) {
    this.parts = parts;
  }

  boolean exists() {
    return commits > 0;
  }

  void take() {
    MemorySegment[] copies = new MemorySegment[parts.size()];
    // A State may fail, as by waiting for a stream. The last commit must then be whole.
    for (boolean canFail : new boolean[] {true, false}) {
      for (int i = 0; i < copies.length; i++) {
        if (parts.get(i) instanceof OfState == canFail) {
          copies[i] = parts.get(i).save(saved.isEmpty() ? MemorySegment.NULL : saved.get(i));
        }
      }
    }
    saved = List.of(copies);
    commits++;
  }

  /**
   * Collectively gives all ranks the latest commit that any has, and restores it. A failure can
   * leave some one commit ahead of the others. Returns false if none has any.
   */
  boolean spread(Communicator comm) {
    CollectiveCheck.requireSame(comm, "Elastic", () -> "the state " + parts);
    long[] latest = {commits * comm.size() + comm.size() - 1 - comm.rank()};
    comm.allReduce(Buffer.of(latest), ReduceOp.MAX);
    if (latest[0] < comm.size()) {
      return false;
    }
    int holder = comm.size() - 1 - (int) (latest[0] % comm.size());
    // It comes into new memory, since the holder may die halfway.
    List<MemorySegment> received = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      long[] bytes = {comm.rank() == holder ? saved.get(i).byteSize() : 0};
      comm.broadcast(Buffer.of(bytes), holder);
      received.add(comm.rank() == holder ? saved.get(i) : allocate(bytes[0]));
      comm.broadcast(Buffer.of(received.getLast(), DataType.INT8), holder);
    }
    saved = received;
    commits = latest[0] / comm.size();
    for (int i = 0; i < parts.size(); i++) {
      parts.get(i).restore(saved.get(i));
    }
    return true;
  }

  private static MemorySegment allocate(long bytes) {
    long[] words = new long[Math.toIntExact(Math.ceilDiv(bytes, Long.BYTES))];
    return MemorySegment.ofArray(words).asSlice(0, bytes);
  }
}
