package io.jccl.cuda.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.jccl.cuda.GpuTest;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.kernel.Operand.Form;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Lays operands out between guard bytes, and compares all of that memory after a reduction. */
abstract class ReductionTrials extends GpuTest {
  private static final int CAPACITY = 16 << 20;
  private static final int GUARD_BYTES = 256;

  final Random random = new Random();
  ReduceLauncher kernels;
  private PinnedMemory staging;
  private long base;
  private long used;

  @BeforeAll
  void allocate() {
    kernels = resources.add(ReduceLauncher.withoutCublas(context), ReduceLauncher::close);
    staging = pinned(CAPACITY);
    base = device(CAPACITY).address();
  }

  @BeforeEach
  void reset() {
    random.setSeed(1);
    used = 0;
  }

  /** Returns random elements that start so many elements after a multiple of 256 bytes. */
  Operand place(BuiltInType type, Form form, long count, int misalignment, double oddShare) {
    BuiltInType stored = storedAs(type, form);
    long start = used + GUARD_BYTES + (long) misalignment * stored.byteSize();
    long bytes = count * stored.byteSize();
    long end = Math.ceilDiv(start + bytes, GUARD_BYTES) * GUARD_BYTES + GUARD_BYTES;
    staging.segment().asSlice(used, end - used).fill((byte) 0x5a);
    Elements.fill(staging.segment().asSlice(start, bytes), stored, oddShare, random);
    used = end;
    return new Operand(base + start, form, 0);
  }

  Operand place(BuiltInType type, long count) {
    return place(type, Form.PLAIN, count, 0, 0.3);
  }

  /** Returns an operand with these bytes. */
  Operand place(Form form, MemorySegment bytes) {
    long address = place(BuiltInType.INT8, bytes.byteSize()).address();
    staging.segment().asSlice(address - base).copyFrom(bytes);
    return new Operand(address, form, 0);
  }

  /** Runs the reduction on the GPU and on the host, and forgets its operands. */
  void assertSameAsHost(ReduceLauncher reducer, Reduction reduction) {
    assertSameAsHost(reduction, () -> reducer.enqueue(stream, reduction));
  }

  void assertSameAsHost(Reduction reduction, Runnable onGpu) {
    MemorySegment actual = staging.segment().asSlice(0, used);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment expected = arena.allocate(used, GUARD_BYTES).copyFrom(actual);
      new HostReduction(expected, base, reduction).run();

      stream.copy(base, staging.deviceAddress(), used);
      onGpu.run();
      stream.copy(staging.deviceAddress(), base, used);
      drain(stream);

      compare(reduction, expected, actual);
    }
    used = 0;
  }

  private void compare(Reduction reduction, MemorySegment expected, MemorySegment actual) {
    BuiltInType stored = storedAs(reduction.type(), reduction.target().form());
    long target = reduction.target().address() - base;
    for (long at = 0; ; at += stored.byteSize()) {
      long distance = MemorySegment.mismatch(expected, at, used, actual, at, used);
      if (distance < 0) {
        return;
      }
      long element = Math.floorDiv(at + distance - target, stored.byteSize());
      at = target + element * stored.byteSize();
      assertThat(element)
          .as("an element changed by %s", reduction)
          .isBetween(0L, reduction.count() - 1);
      if (!Elements.isNan(expected, at, stored) || !Elements.isNan(actual, at, stored)) {
        fail("Element %d differs from the host's in %s", element, reduction);
      }
    }
  }

  private static BuiltInType storedAs(BuiltInType type, Form form) {
    return form == Form.PLAIN ? type : type.accumulator();
  }
}
