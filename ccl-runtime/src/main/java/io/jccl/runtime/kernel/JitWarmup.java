package io.jccl.runtime.kernel;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/**
 * Gets the sum of floats compiled before the first gradients arrive. Until the JIT is through with
 * it, a vector loop is a thousand times slower. Other loops then follow much sooner, because the
 * Vector API's slow paths, which they all share, have been compiled on the way.
 */
public final class JitWarmup {
  /** With many more to a call, the JIT compiles the loop twice, first for the call under way. */
  private static final int VECTORS = 20;

  private static final int CALLS_A_ROUND = 12;

  /** A compiled round takes far less than this, and any other far more. */
  private static final long COMPILED_NANOS = CALLS_A_ROUND * 1500;

  /** After so many, the loop is about to be compiled, and the JIT has more use for the core. */
  private static final int EAGER_ROUNDS = 80;

  // Enough for the optimising compiler to take notice.
  private static final int UNDERSTUDY_CALLS = 700;
  private static final int UNDERSTUDY_COUNT = 100;

  private static final long NAP_NANOS = 2_000_000;
  private static final long LONGEST_NANOS = 3_000_000_000L;

  private static boolean started;

  private JitWarmup() {}

  /** Starts a daemon thread that does so, once in a JVM. */
  public static synchronized void start() {
    if (!started && Vectors.available()) {
      started = true;
      Thread.ofPlatform().daemon().name("jccl-primer").start(JitWarmup::run);
    }
  }

  private static void run() {
    Kernels.linkCopy();
    warmFallback();
    int bytes = VECTORS * Species.bits() / Byte.SIZE;
    Path anyLargeFile = Path.of(System.getProperty("java.home"), "lib", "modules");
    try (FileChannel file = FileChannel.open(anyLargeFile);
        Arena shared = Arena.ofShared()) {
      sumUntilCompiled(
          Arena.ofAuto().allocate(bytes),
          Arena.global().allocate(bytes),
          file.map(MapMode.READ_ONLY, 0, bytes, shared));
    } catch (IOException _) {
      // The first calls are slower, and that is all.
    }
  }

  /** It is small, and serves every sum whose own loop is not ready. */
  private static void warmFallback() {
    var sum =
        new ElementOperation(ElementOperation.Kind.COMBINE, BuiltInType.FLOAT32, BuiltInOp.SUM);
    var fallback = new ScalarFallback(sum, ScalarArithmetic.of(sum));
    MemorySegment array = MemorySegment.ofArray(new float[UNDERSTUDY_COUNT]);
    for (int i = 0; i < UNDERSTUDY_CALLS; i++) {
      fallback.run(array, 0, array, 0, array, 0, 0, UNDERSTUDY_COUNT, 0);
    }
  }

  /**
   * The JIT throws code away on meeting a new kind of segment, so the loop is shown several, and
   * the slow paths an array too.
   */
  private static void sumUntilCompiled(MemorySegment... kinds) {
    Combiner sum = Kernels.combiner(BuiltInType.FLOAT32, BuiltInOp.SUM);
    int count = (int) kinds[0].byteSize() / Float.BYTES;
    MemorySegment array = MemorySegment.ofArray(new float[count]);
    long start = System.nanoTime();
    // The JIT drops a request for a method that has fallen out of use.
    for (int round = 0; System.nanoTime() - start < LONGEST_NANOS; round++) {
      long before = System.nanoTime();
      for (int i = 0; i < CALLS_A_ROUND; i++) {
        sum.combine(kinds[i % 2], 0, kinds[i % 3], 0, kinds[(i + 1) % 3], 0, count);
      }
      if (System.nanoTime() - before < COMPILED_NANOS) {
        return;
      }
      if (round < EAGER_ROUNDS) {
        sum.combine(array, 0, array, 0, kinds[round % 3], 0, count);
      } else {
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
  }
}
