package io.jccl.bench;

import io.jccl.runtime.kernel.Tile;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The reduction of two native buffers into a third; for narrow floats, by way of float32. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class KernelBenchmark {
  @Param({"INT32", "BFLOAT16", "FLOAT16", "FLOAT32", "FLOAT64"})
  public BuiltInType type;

  @Param({"SUM", "MAX"})
  public BuiltInOp op;

  @Param({"16", "4096"})
  public long count;

  private Runnable reduction;

  /** JMH makes the instance. */
  public KernelBenchmark() {}

  /** Makes the tiles, as the runtime does once for each plan. */
  @Setup
  public void prepare() {
    MemorySegment a = elements(type);
    MemorySegment b = elements(type);
    MemorySegment out = elements(type);
    Tile sum = Tile.of(type, op);
    Tile term = Tile.of(type, op);
    reduction =
        () -> {
          for (long done = 0; done < count; done += sum.capacity()) {
            int piece = (int) Math.min(sum.capacity(), count - done);
            sum.load(type, a, done << type.shift(), piece);
            term.load(type, b, done << type.shift(), piece);
            sum.combine(op, term, piece);
            sum.store(type, out, done << type.shift(), piece);
          }
        };
  }

  /** Reduces once. */
  @Benchmark
  public void reduce() {
    reduction.run();
  }

  /** Repeats of this byte are a normal number in every floating-point type. */
  private MemorySegment elements(BuiltInType of) {
    return Arena.global().allocate(count * of.byteSize(), 64).fill((byte) 0x3c);
  }
}
