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
public final class Primer {
  private static final int PAGE = 4096;
  private static final int COUNT = 500;
  private static final int BYTES = COUNT * Float.BYTES;

  /** A compiled round takes far less than this, and any other far more. */
  private static final long COMPILED_NANOS = 3000;

  private static final int QUICK_IN_A_ROW = 12;
  private static final long LONGEST_NANOS = 3_000_000_000L;

  /** After so many, the loops are queued, and the compiler has more use for the core. */
  private static final int EAGER_ROUNDS = 1000;

  private static final int ROUNDS_A_NAP = 16;
  private static final long NAP_NANOS = 2_000_000;

  private static boolean started;

  private Primer() {}

  /** Starts a daemon thread that does so, once in a JVM. */
  public static synchronized void start() {
    if (!started && Vectors.available()) {
      started = true;
      Thread.ofPlatform().daemon().name("jccl-primer").start(Primer::run);
    }
  }

  /**
   * The JIT throws a loop away on meeting a new kind of segment, and the slow paths with it, so it
   * is shown several.
   */
  private static void run() {
    Path anyLargeFile = Path.of(System.getProperty("java.home"), "lib", "modules");
    try (FileChannel file = FileChannel.open(anyLargeFile);
        Arena shared = Arena.ofShared()) {
      MemorySegment array = MemorySegment.ofArray(new float[COUNT]);
      MemorySegment[] kinds = {
        Arena.ofAuto().allocate(BYTES),
        Arena.global().allocate(BYTES),
        file.map(MapMode.READ_ONLY, 0, BYTES, shared)
      };
      // Linking the C library's copy takes as long as hundreds of calls.
      Kernels.copy(Arena.ofAuto().allocate(PAGE), 0, Arena.ofAuto().allocate(PAGE), 0, PAGE);
      Combiner sum = Kernels.combiner(BuiltInType.FLOAT32, BuiltInOp.SUM);
      long start = System.nanoTime();
      int quick = 0;
      // The JIT drops a request for a method that has fallen out of use.
      for (int i = 0; quick < QUICK_IN_A_ROW && System.nanoTime() - start < LONGEST_NANOS; i++) {
        long before = System.nanoTime();
        sum.combine(kinds[i % 2], 0, kinds[i % 3], 0, kinds[(i + 1) % 3], 0, COUNT);
        sum.combine(array, 0, array, 0, kinds[i % 3], 0, COUNT);
        quick = System.nanoTime() - before < COMPILED_NANOS ? quick + 1 : 0;
        if (quick == 0 && i > EAGER_ROUNDS && i % ROUNDS_A_NAP == 0) {
          LockSupport.parkNanos(NAP_NANOS);
        }
      }
    } catch (IOException _) {
      // The first calls are slower, and that is all.
    }
  }
}
