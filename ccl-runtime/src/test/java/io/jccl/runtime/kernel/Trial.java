package io.jccl.runtime.kernel;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** Holds a public kernel to its scalar twin, at random offsets and between guard bytes. */
final class Trial {
  private static final int GUARD_BYTES = 64;
  private static final byte GUARD = (byte) 0xa5;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final ElementOperation operation;
  private final Combiner kernel;
  private final Combiner twin;
  private final RandomGenerator random;
  private long allocated;

  Trial(ElementOperation operation, RandomGenerator random) {
    this.operation = operation;
    this.kernel = Samples.published(operation);
    this.twin = Samples.scalar(operation);
    this.random = random;
  }

  /** Checks random elements. A segment that is passed twice stands for the same range twice. */
  void check(MemorySegment out, MemorySegment a, MemorySegment b, int count) {
    MemorySegment x = Samples.elements(Samples.inType(operation), count, random);
    MemorySegment y = a == b ? x : Samples.elements(Samples.inType(operation), count, random);
    check(out, a, b, x, y);
  }

  /** Checks the elements {@code x} and {@code y}, which are first put into the inputs. */
  void check(
      MemorySegment out, MemorySegment a, MemorySegment b, MemorySegment x, MemorySegment y) {
    BuiltInType outType = Samples.outType(operation);
    int count = (int) (x.byteSize() / operation.inBytes());
    int length = count * outType.byteSize();
    MemorySegment expected = MemorySegment.ofArray(new byte[length]);
    twin.combine(expected, 0, x, 0, y, 0, count);

    int outAt = GUARD_BYTES + random.nextInt(64);
    int aAt = a == out ? outAt : random.nextInt(64);
    int bAt = b == out ? outAt : b == a ? aAt : random.nextInt(64);
    out.asSlice(0, outAt + length + GUARD_BYTES).fill(GUARD);
    run(out, outAt, input(a, aAt, x), aAt, input(b, bAt, y), bAt, count);

    String call = "%d of %s on %s, %s and %s".formatted(count, operation, out, a, b);
    assertEquals(-1, Samples.firstDifference(outType, expected, out.asSlice(outAt, length)), call);
    assertGuarded(out.asSlice(0, outAt), call);
    assertGuarded(out.asSlice(outAt + length, GUARD_BYTES), call);
  }

  /** Calls the kernel without checking its result. */
  void run(
      MemorySegment out,
      long outAt,
      MemorySegment a,
      long aAt,
      MemorySegment b,
      long bAt,
      int count) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    kernel.combine(out, outAt, a, aAt, b, bAt, count);
    allocated += THREADS.getCurrentThreadAllocatedBytes() - before;
  }

  /**
   * Returns whether the kernel allocated in the calls that {@code work} makes through this trial.
   */
  boolean allocatesIn(Runnable work) {
    allocated = 0;
    work.run();
    return allocated > 0;
  }

  /** The view is read-only and ends with the elements, so a write or a read beyond them throws. */
  private static MemorySegment input(MemorySegment segment, int offset, MemorySegment elements) {
    MemorySegment.copy(elements, 0, segment, offset, elements.byteSize());
    return segment.asSlice(0, offset + elements.byteSize()).asReadOnly();
  }

  private static void assertGuarded(MemorySegment guard, String call) {
    byte[] untouched = new byte[(int) guard.byteSize()];
    Arrays.fill(untouched, GUARD);
    assertArrayEquals(untouched, guard.toArray(ValueLayout.JAVA_BYTE), call);
  }
}
