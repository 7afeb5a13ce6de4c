package io.jccl.cli.perf;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import java.lang.foreign.Arena;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Where calls are made and their buffers reached: on the host, or through a stream.
 *
 * @param stream null on the host
 */
record CallSite(
    Communicator comm,
    Collectives calls,
    @Nullable DeviceStream stream,
    Map<LongBuffer, Buffer> uploadedCounts) {
  static CallSite onHost(Communicator comm) {
    return new CallSite(comm, comm, null, Map.of());
  }

  static CallSite onDevice(Communicator comm) {
    DeviceStream stream = comm.device().newStream();
    comm.on(stream).barrier(); // Messages go by kernels only after a collective call.
    return new CallSite(comm, comm.on(stream), stream, new HashMap<>());
  }

  int rank() {
    return comm.rank();
  }

  /** Makes an allToAllV with the same counts both ways. On a GPU they lie in its memory. */
  void allToAllV(Buffer in, long[] counts, Buffer out) {
    if (stream == null) {
      calls.allToAllV(in, counts, out, counts);
      return;
    }
    Buffer onDevice = uploadedCounts.get(LongBuffer.wrap(counts));
    if (onDevice == null) {
      onDevice = comm.device().allocate(DataType.INT64, counts.length);
      stream.copy(Buffer.of(counts), onDevice);
      uploadedCounts.put(LongBuffer.wrap(counts), onDevice);
    }
    calls.allToAllV(in, onDevice, out, onDevice);
  }

  /** Copies a buffer to another, unless they are the same memory. */
  void copy(Buffer from, Buffer to) {
    if (stream == null) {
      if (!from.segment().equals(to.segment())) {
        to.segment().copyFrom(from.segment());
      }
    } else if (comm.device().addressOf(from) != comm.device().addressOf(to)) {
      stream.copy(from, to);
    }
  }

  /**
   * Returns the seconds that some launches of a graph of calls take, once all ranks have theirs.
   */
  double timeGraph(Runnable calls, int launches) {
    DeviceStream on = Objects.requireNonNull(stream);
    try (DeviceGraph graph = on.capture(calls)) {
      comm.barrier();
      long start = System.nanoTime();
      for (int i = 0; i < launches; i++) {
        graph.launch(on);
      }
      on.synchronize();
      return (System.nanoTime() - start) / 1e9;
    }
  }

  /** Waits for the results of the calls so far. */
  void finish() {
    if (stream != null) {
      stream.synchronize();
    }
  }

  /** Has host code write all of a buffer. */
  void write(Buffer buffer, Consumer<Buffer> writer) {
    if (stream == null) {
      writer.accept(buffer);
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      Buffer twin = twinOf(buffer, arena);
      writer.accept(twin);
      stream.copy(twin, buffer);
    }
  }

  /** Has host code read a buffer. */
  long read(Buffer buffer, ToLongFunction<Buffer> reader) {
    if (stream == null) {
      return reader.applyAsLong(buffer);
    }
    try (Arena arena = Arena.ofConfined()) {
      Buffer twin = twinOf(buffer, arena);
      stream.copy(buffer, twin);
      return reader.applyAsLong(twin);
    }
  }

  private static Buffer twinOf(Buffer buffer, Arena arena) {
    return Buffer.of(
        arena.allocate(buffer.count() * buffer.type().byteSize(), Long.BYTES), buffer.type());
  }
}
