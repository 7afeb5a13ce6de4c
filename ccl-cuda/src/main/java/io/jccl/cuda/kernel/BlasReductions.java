package io.jccl.cuda.kernel;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import io.jccl.JcclException;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.Cublas;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Stream;
import io.jccl.spi.BuiltInType;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The reductions that cuBLAS does in one pass over memory: FLOAT32 and FLOAT64 sums of two, and
 * scaling, in place. Its axpy is {@code fma(1, x, y)}, which rounds as {@code x + y} does.
 */
final class BlasReductions implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(BlasReductions.class.getName());
  private static final List<BuiltInType> TYPES = List.of(BuiltInType.FLOAT32, BuiltInType.FLOAT64);

  /** cuBLAS may choose its kernel by size and alignment. */
  private static final int[] WARM_UP_COUNTS = {1, 1000, 1 << 16};

  private final Cublas cublas;

  private BlasReductions(Cublas cublas) {
    this.cublas = cublas;
  }

  /** Returns it with its kernels loaded, or null if cuBLAS cannot be used. Overwrites scratch. */
  static @Nullable BlasReductions tryOpen(Context context, DeviceMemory scratch) {
    try (Stream stream = Stream.create(context)) {
      BlasReductions blas = new BlasReductions(new Cublas(context));
      try {
        for (BuiltInType type : TYPES) {
          blas.warmUp(stream, type, scratch);
          blas.requireExactBits(stream, type, scratch.address());
        }
        return blas;
      } catch (JcclException e) {
        try (blas) {
          throw e;
        }
      }
    } catch (JcclException e) {
      LOG.log(Level.DEBUG, e.getMessage());
      return null;
    }
  }

  /** Enqueues the reduction and returns true, if it is one of these. */
  boolean tryEnqueue(Stream stream, Reduction reduction) {
    if (!TYPES.contains(reduction.type()) || reduction.count() > Integer.MAX_VALUE) {
      return false;
    }
    long target = reduction.target().address();
    long first = reduction.sources().getFirst().address();
    long last = reduction.sources().getLast().address();
    int count = (int) reduction.count();
    switch (reduction.finish()) {
      case Finish.None _
          when reduction.sums()
              && reduction.sources().size() == 2
              && (target == first) != (target == last) ->
          cublas.add(stream, reduction.type(), target, target == first ? last : first, count);
      // Given zero, a BLAS may clear the target, whatever its NaNs and signs.
      case Finish.Scale(double factor)
          when reduction.sources().size() == 1 && target == first && isOrdinary((float) factor) ->
          cublas.scale(stream, reduction.type(), target, factor, count);
      default -> {
        return false;
      }
    }
    return true;
  }

  @Override
  public void close() {
    cublas.close();
  }

  private static boolean isOrdinary(float factor) {
    return Float.isFinite(factor) && Math.abs(factor) >= Float.MIN_NORMAL;
  }

  private void warmUp(Stream stream, BuiltInType type, DeviceMemory scratch) {
    for (int count : WARM_UP_COUNTS) {
      for (int offset : new int[] {0, type.byteSize()}) {
        long target = scratch.address() + offset;
        cublas.add(stream, type, target, target + scratch.byteSize() / 2, count);
        cublas.scale(stream, type, target, 0.5, count);
      }
    }
  }

  /** cuBLAS's manual promises nothing about subnormals or the sign of zero. */
  private void requireExactBits(Stream stream, BuiltInType type, long scratch) {
    double tiny = type == BuiltInType.FLOAT32 ? Float.MIN_VALUE : Double.MIN_VALUE;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment values = elements(arena, type, -0.0, 2 * tiny, 1, -0.0, 4 * tiny, -1);
      MemorySegment expected = elements(arena, type, -0.0, 3 * tiny, 0);
      stream.copy(scratch, values.address(), values.byteSize());
      cublas.add(stream, type, scratch, scratch + expected.byteSize(), 3);
      cublas.scale(stream, type, scratch, 0.5, 3);
      stream.copy(values.address(), scratch, expected.byteSize());
      stream.synchronize();
      if (values.asSlice(0, expected.byteSize()).mismatch(expected) >= 0) {
        throw new JcclException("cuBLAS is not used: its " + type + " results are not IEEE 754's.");
      }
    }
  }

  private static MemorySegment elements(Arena arena, BuiltInType type, double... values) {
    if (type == BuiltInType.FLOAT64) {
      return arena.allocateFrom(JAVA_DOUBLE, values);
    }
    MemorySegment floats = arena.allocate(JAVA_FLOAT, values.length);
    for (int i = 0; i < values.length; i++) {
      floats.setAtIndex(JAVA_FLOAT, i, (float) values[i]);
    }
    return floats;
  }
}
