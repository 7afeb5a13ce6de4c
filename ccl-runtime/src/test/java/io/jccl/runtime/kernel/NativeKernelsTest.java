package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The C kernels and those for a few words give the bits of the tiles. */
class NativeKernelsTest {
  private static final int[] COUNTS = {1, 2, 3, 4, 7, 8, 15, 33, 64, 65, 257, 511};
  private static final int BYTES = 600_000;

  private final SplittableRandom random = new SplittableRandom(7);
  private final List<MemorySegment> outs = Samples.segments(BYTES);
  private final List<MemorySegment> ins = Samples.segments(BYTES);

  NativeKernelsTest() throws IOException {}

  @BeforeAll
  static void needsTheLibrary() {
    if (!"true".equals(System.getenv("CI"))) {
      assumeThat(NativeLibrary.obstacle()).isEmpty();
    }
    assertThat(NativeLibrary.obstacle()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "FLOAT(16|8.*)")
  void everyOperatorAtAnySizeAndAlignmentInAnyMemory(BuiltInType type) {
    for (BuiltInOp op : BuiltInOp.values()) {
      if (op.supports(type) && NativeKernels.has(type, op)) {
        for (int count : COUNTS) {
          check(type, op, count, false);
          if (Kernels.areWords(type, (long) count * type.byteSize())) {
            check(type, op, count, true);
          }
        }
      }
    }
    check(type, BuiltInOp.AVG, BYTES / 2 / type.byteSize() - 101, false);
  }

  @Test
  void streamingCopiesItsRangeAndNoMore() {
    for (int bytes : COUNTS) {
      for (int offset : new int[] {0, 3, 16, 64}) {
        MemorySegment in = Samples.elements(BuiltInType.INT8, bytes + 5, random);
        MemorySegment out = Arena.ofAuto().allocate(offset + bytes + 64, 64);
        MemorySegment expected = MemorySegment.ofArray(new byte[offset + bytes + 64]);
        MemorySegment.copy(in, 5, expected, offset, bytes);
        NativeKernels.stream(out, offset, in, 5, bytes);
        assertThat(out.mismatch(expected)).isEqualTo(-1);
        assertThatRuntimeException().isThrownBy(() -> NativeKernels.stream(out, 0, in, 6, bytes));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BFLOAT16", "FLOAT32"})
  void aScaledTermIsRoundedBeforeItIsAdded(BuiltInType type) {
    int count = 1001;
    MemorySegment first = Samples.elements(BuiltInType.FLOAT32, count, random);
    MemorySegment terms = Samples.elements(type, count, random);
    var inC = new FloatTile(type);
    var inJava = new FloatTile(type);
    var term = new FloatTile(type);
    inC.load(BuiltInType.FLOAT32, first, 0, count);
    inJava.load(BuiltInType.FLOAT32, first, 0, count);

    inC.addScaled(term, 0.3f, type, terms, 0, count);
    term.load(type, terms, 0, count);
    inJava.addScaled(term, 0.3f, count);

    assertThat(
            Samples.firstDifference(
                BuiltInType.FLOAT32,
                inJava.memory().asSlice(0, 4 * count),
                inC.memory().asSlice(0, 4 * count)))
        .isEqualTo(-1);
  }

  @Test
  void floatsAreRoundedToBfloat16AsInJava() {
    int count = 1001;
    MemorySegment floats = Samples.elements(BuiltInType.FLOAT32, count, random);
    MemorySegment inC = MemorySegment.ofArray(new byte[2 * count + 1]);
    var inJava = new Bfloat16Codec();

    NativeKernels.toBfloat16(inC, 1, floats, count);
    inJava.encode(new float[0], floats, count);

    assertThat(inC.asSlice(1).mismatch(inJava.codes().asSlice(0, 2 * count))).isEqualTo(-1);
  }

  @Test
  void badRangesAreRefused() {
    MemorySegment good = MemorySegment.ofArray(new int[100]);
    MemorySegment closed;
    try (Arena arena = Arena.ofConfined()) {
      closed = arena.allocate(good.byteSize());
    }
    for (MemorySegment bad : List.of(good.asSlice(1), closed)) {
      assertThatRuntimeException().isThrownBy(() -> sum(bad, good, good));
      assertThatRuntimeException().isThrownBy(() -> sum(good, bad, good));
      assertThatRuntimeException().isThrownBy(() -> sum(good, good, bad));
    }
    assertThatRuntimeException().isThrownBy(() -> sum(good.asReadOnly(), good, good));
  }

  private static void sum(MemorySegment out, MemorySegment a, MemorySegment b) {
    NativeKernels.reduce(BuiltInType.INT32, BuiltInOp.SUM, 1, out, 0, a, 0, b, 0, 100);
  }

  /** The output is the first input, the second, or neither. */
  private void check(BuiltInType type, BuiltInOp op, int count, boolean byWords) {
    double factor = type.isFloatingPoint() && !byWords && random.nextBoolean() ? 1.0 / 3 : 1;
    MemorySegment x = Samples.elements(type, count, random);
    MemorySegment y = Samples.elements(type, count, random);
    long bytes = x.byteSize();
    MemorySegment out =
        outs.get(random.nextInt(outs.size())).asSlice(0, bytes + 128).fill((byte) 0);
    MemorySegment in = ins.get(random.nextInt(ins.size()));
    long at = random.nextInt(64);
    int alias = random.nextInt(3);
    MemorySegment a = alias == 0 ? out : in;
    MemorySegment b = alias == 1 ? out : in;
    long aAt = alias == 0 ? at : random.nextInt(64);
    long bAt = alias == 1 ? at : BYTES / 2 + random.nextInt(64);
    MemorySegment.copy(x, 0, a, aAt, bytes);
    MemorySegment.copy(y, 0, b, bAt, bytes);

    if (byWords) {
      Kernels.combineWords(type, op, out, at, a, aAt, b, bAt, (int) bytes);
    } else {
      NativeKernels.reduce(type, op, factor, out, at, a, aAt, b, bAt, count);
    }

    assertThat(
            Samples.firstDifference(type, inTiles(type, op, factor, x, y), out.asSlice(at, bytes)))
        .as("%s of %d x %s", op, count, type)
        .isEqualTo(-1);
    assertThat(out.asSlice(at + bytes).toArray(JAVA_BYTE)).containsOnly(0);
  }

  private static MemorySegment inTiles(
      BuiltInType type, BuiltInOp op, double factor, MemorySegment x, MemorySegment y) {
    Tile sum = Tile.of(type, op);
    Tile term = Tile.of(type, op);
    MemorySegment result = MemorySegment.ofArray(new byte[(int) x.byteSize()]);
    for (long at = 0; at < x.byteSize(); at += (long) sum.capacity() * type.byteSize()) {
      int count = (int) Math.min(sum.capacity(), (x.byteSize() - at) / type.byteSize());
      sum.load(type, x, at, count);
      term.load(type, y, at, count);
      sum.combine(op, term, count);
      if (factor != 1) {
        sum.scale(factor, count);
      }
      sum.store(type, result, at, count);
    }
    return result;
  }
}
