package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** What a table of steady times does not show of an allreduce. The argument picks a part. */
public final class Traits {
  private static final long MIB = 1 << 20;

  private final Communicator comm;

  private Traits(Communicator comm) {
    this.comm = comm;
  }

  public static void main(String[] args) throws IOException {
    long start = System.nanoTime();
    try (Communicator comm = Communicator.connect()) {
      double[] seconds = {(System.nanoTime() - start) / 1e9};
      var traits = new Traits(comm);
      if (args[0].equals("connect")) {
        comm.allReduce(Buffer.of(seconds), ReduceOp.MAX);
        traits.print("connecting %d ranks: %.2f s", comm.size(), seconds[0]);
      } else if (args[0].equals("cold")) {
        traits.coldStart(args[1]);
      } else {
        traits.tail();
        traits.narrowFloats();
        traits.growth();
      }
    }
  }

  private void coldStart(String kind) {
    Buffer in = sixteenMibOf(kind);
    Buffer out = sixteenMibOf(kind);
    Runnable call = () -> comm.allReduce(in, out, ReduceOp.SUM);
    comm.barrier();
    long start = System.nanoTime();
    call.run();
    double first = (System.nanoTime() - start) / 1e9;
    repeat(call, 4);
    double steady = Rounds.medians(comm, call)[0];
    print(
        "the first 16 MiB, %s: %.0f ms, %.0f times the steady time",
        kind, 1e3 * first, first / steady);
  }

  private void tail() {
    Runnable call = sumOf(Arena.global(), DataType.FLOAT32, 2);
    long[] nanos = new long[1_000_000];
    for (int round = 0; round < 5; round++) {
      for (int i = 0; i < nanos.length; i++) {
        long start = System.nanoTime();
        call.run();
        nanos[i] = System.nanoTime() - start;
      }
    }
    Arrays.sort(nanos);
    print(
        "8 B, with a reading of the clock: median %d ns, 99th percentile %d ns",
        nanos[nanos.length / 2], nanos[nanos.length / 100 * 99]);
  }

  private void narrowFloats() {
    for (long count : new long[] {MIB / 16, 4 * MIB}) {
      List<Runnable> calls =
          List.of(DataType.FLOAT32, DataType.BFLOAT16, DataType.FLOAT16).stream()
              .map(type -> batchOf(sumOf(Arena.global(), type, count), 32 * MIB / count))
              .toList();
      calls.forEach(call -> repeat(call, 1.5));
      double[] seconds = Rounds.medians(comm, calls.toArray(Runnable[]::new));
      print(
          "%d elements: bfloat16 takes %.2f and float16 %.2f times float32's time",
          count, seconds[1] / seconds[0], seconds[2] / seconds[0]);
    }
  }

  private void growth() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      Buffer in = filled(arena, DataType.FLOAT32, 256 * MIB);
      Buffer out = filled(arena, DataType.FLOAT32, 256 * MIB);
      for (long count : new long[] {4 * MIB, 256 * MIB}) {
        Buffer from = in.slice(0, count);
        Buffer to = out.slice(0, count);
        double[] seconds =
            Rounds.medians(
                comm,
                () -> comm.allReduce(from, to, ReduceOp.SUM),
                () -> to.segment().copyFrom(from.segment()));
        print(
            "%d MiB: %.1f ms, %.2f times a local copy; the process has %s",
            Float.BYTES * count / MIB, 1e3 * seconds[0], seconds[0] / seconds[1], resident());
      }
    }
  }

  private Runnable sumOf(Arena arena, DataType type, long count) {
    Buffer in = filled(arena, type, count);
    Buffer out = filled(arena, type, count);
    return () -> comm.allReduce(in, out, ReduceOp.SUM);
  }

  /** Rounds of one short call would all be over before the JIT has settled. */
  private static Runnable batchOf(Runnable call, long calls) {
    return () -> {
      for (long i = 0; i < calls; i++) {
        call.run();
      }
    };
  }

  private void repeat(Runnable call, double seconds) {
    long start = System.nanoTime();
    for (double[] spent = {0}; spent[0] < seconds; comm.allReduce(Buffer.of(spent), ReduceOp.MAX)) {
      call.run();
      spent[0] = (System.nanoTime() - start) / 1e9;
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void print(String format, Object... values) {
    if (comm.rank() == 0) {
      System.out.printf(Locale.ROOT, format + "%n", values);
    }
  }

  private static Buffer sixteenMibOf(String kind) {
    return switch (kind) {
      case "float32" -> filled(Arena.global(), DataType.FLOAT32, 4 * MIB);
      case "bfloat16" -> filled(Arena.global(), DataType.BFLOAT16, 8 * MIB);
      default -> Buffer.of(new float[(int) (4 * MIB)]);
    };
  }

  /** Repeats of this byte are a normal number in every floating-point type. */
  private static Buffer filled(Arena arena, DataType type, long count) {
    return Buffer.of(arena.allocate(count * type.byteSize(), 4096).fill((byte) 0x3c), type);
  }

  private static String resident() throws IOException {
    String pages = Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1];
    return Long.parseLong(pages) * 4096 / MIB + " MiB";
  }
}
