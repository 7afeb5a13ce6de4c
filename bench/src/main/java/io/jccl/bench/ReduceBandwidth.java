package io.jccl.bench;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.Event;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.kernel.Finish;
import io.jccl.cuda.kernel.Operand;
import io.jccl.cuda.kernel.ReduceLauncher;
import io.jccl.cuda.kernel.Reduction;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Times the GPU's sum kernels beside a device-to-device copy. Bandwidth counts every byte read and
 * written. The argument is the bytes of each operand.
 */
public final class ReduceBandwidth {
  private static final int[] SOURCES = {2, 4, 8};
  private static final int SAMPLES = 11;
  private static final int RUNS = 4;

  private final Context context;
  private final Stream stream;

  private ReduceBandwidth(Context context, Stream stream) {
    this.context = context;
    this.stream = stream;
  }

  public static void main(String[] args) {
    long bytes = Long.parseLong(args[0]) & -256;
    int operands = Arrays.stream(SOURCES).max().orElseThrow() + 1;
    try (Context context = Driver.gpus().getFirst().retainContext();
        Stream stream = Stream.create(context);
        ReduceLauncher reducer = ReduceLauncher.withoutCublas(context);
        var memory = new DeviceMemory(context, operands * bytes)) {
      // Small, normal numbers in every type.
      stream.fill(memory.address(), (byte) 0x31, memory.byteSize());
      System.out.println(context.gpu().name() + ", operands of " + bytes + " bytes");
      new ReduceBandwidth(context, stream).report(reducer, memory.address(), bytes);
    }
  }

  private void report(ReduceLauncher reducer, long target, long bytes) {
    double copy = 2 * bytes / seconds(() -> stream.copy(target, target + bytes, bytes));
    System.out.printf(
        Locale.ROOT,
        "copy %.0f GB/s; as a share of that, sums of %s sources%n",
        copy / 1e9,
        Arrays.toString(SOURCES));
    for (BuiltInType type : BuiltInType.values()) {
      System.out.printf("%-12s", type);
      for (int count : SOURCES) {
        List<Operand> sources =
            IntStream.rangeClosed(1, count)
                .mapToObj(i -> Operand.plain(target + i * bytes))
                .toList();
        var sum =
            new Reduction(
                type,
                BuiltInOp.SUM,
                Operand.plain(target),
                sources,
                bytes >> type.shift(),
                Finish.NONE);
        double speed = (count + 1) * bytes / seconds(() -> reducer.enqueue(stream, sum));
        System.out.printf(Locale.ROOT, " %4.0f%%", 100 * speed / copy);
      }
      System.out.println();
    }
  }

  /** Returns the median time of some work, by the GPU's clock. */
  private double seconds(Runnable work) {
    double[] samples = new double[SAMPLES];
    try (Event start = Event.timed(context);
        Event end = Event.timed(context)) {
      for (int i = 0; i < SAMPLES; i++) {
        // While this one runs, the timed ones are enqueued.
        work.run();
        stream.record(start);
        IntStream.range(0, RUNS).forEach(_ -> work.run());
        stream.record(end);
        end.synchronize();
        samples[i] = end.secondsSince(start) / RUNS;
      }
    }
    Arrays.sort(samples);
    return samples[SAMPLES / 2];
  }
}
