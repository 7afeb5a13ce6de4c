package io.jccl.runtime.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.runtime.kernel.ElementOperation.Kind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class KernelsTest {
  /** Long enough to go to the C library, where both ends are native. */
  private static final int FRAME = 32 * 1024;

  private static final int[] COUNTS = {
    0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 257
  };
  private static final int BYTES = 70_000;

  private final SplittableRandom random = new SplittableRandom(3);

  @ParameterizedTest
  @MethodSource("io.jccl.runtime.kernel.Samples#operations")
  void kernelsMatchTheirScalarTwinsAtAwkwardSizesAndOffsets(ElementOperation operation)
      throws IOException {
    Trial trial = new Trial(operation, random);
    List<MemorySegment> outs = Samples.segments(BYTES);
    List<MemorySegment> as = Samples.segments(BYTES);
    List<MemorySegment> bs = Samples.segments(BYTES);
    for (int i = 0; i < COUNTS.length; i++) {
      int kinds = outs.size();
      trial.check(outs.get(i % kinds), as.get((i + 2) % kinds), bs.get(4 * i % kinds), COUNTS[i]);
    }
    int twoStrips = 65_536 / operation.type().accumulator().byteSize() + random.nextInt(1, 100);
    trial.check(outs.get(0), as.get(2), bs.get(0), twoStrips);
  }

  @ParameterizedTest
  @MethodSource("inPlaceOperations")
  void theOutputMayBeAnInput(ElementOperation operation) throws IOException {
    Trial trial = new Trial(operation, random);
    List<MemorySegment> segments = Samples.segments(BYTES);
    for (int count : new int[] {1, 67, 1100}) {
      trial.check(segments.get(0), segments.get(0), segments.get(1), count);
      trial.check(segments.get(0), segments.get(1), segments.get(0), count);
      trial.check(segments.get(0), segments.get(0), segments.get(0), count);
    }
  }

  static List<ElementOperation> inPlaceOperations() {
    return Samples.operations().stream().filter(each -> !each.type().isNarrowFloat()).toList();
  }

  @Test
  void everyMixOfSegmentsIsSummed() throws IOException {
    Trial trial =
        new Trial(new ElementOperation(Kind.COMBINE, BuiltInType.FLOAT32, BuiltInOp.SUM), random);
    List<MemorySegment> as = Samples.segments(512);
    List<MemorySegment> bs = Samples.segments(512);
    for (MemorySegment out : Samples.segments(512)) {
      as.forEach(a -> bs.forEach(b -> trial.check(out, a, b, 35)));
    }
  }

  @Test
  void everyShortLengthIsCopiedBetweenEveryMixOfSegments() throws IOException {
    Trial trial = new Trial(ElementOperation.of(Kind.COPY, BuiltInType.INT8), random);
    List<MemorySegment> ins = Samples.segments(512);
    for (MemorySegment out : Samples.segments(512)) {
      for (int bytes = 0; bytes <= 140; bytes++) {
        for (MemorySegment in : ins) {
          trial.check(out, in, in, bytes);
        }
      }
    }
  }

  @Test
  void longRangesAreCopied() throws IOException {
    Trial trial = new Trial(ElementOperation.of(Kind.COPY, BuiltInType.INT8), random);
    List<MemorySegment> segments = Samples.segments((1 << 20) + 512);
    for (int bytes : new int[] {1000, 4097, (1 << 20) + 1}) {
      trial.check(segments.get(1), segments.get(2), segments.get(2), bytes);
    }
  }

  @Test
  void aFrameIsCopiedBetweenEveryMixOfSegments() throws IOException {
    Trial trial = new Trial(ElementOperation.of(Kind.COPY, BuiltInType.INT8), random);
    List<MemorySegment> ins = Samples.segments(FRAME + 512);
    for (MemorySegment out : Samples.segments(FRAME + 512)) {
      ins.forEach(in -> trial.check(out, in, in, FRAME + 1));
    }
  }

  @Test
  void aFrameIsNotCopiedToOrFromABadRange() {
    MemorySegment array = MemorySegment.ofArray(new byte[FRAME]);
    MemorySegment block = Arena.ofAuto().allocate(FRAME);
    MemorySegment closed;
    try (Arena arena = Arena.ofShared()) {
      closed = arena.allocate(FRAME);
    }
    for (MemorySegment other : List.of(array, block)) {
      assertThatThrownBy(() -> Kernels.copy(array, 0, other, 1, FRAME))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> Kernels.copy(other, 1, array, 0, FRAME))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> Kernels.copy(other.asReadOnly(), 0, array, 0, FRAME))
          .hasMessageContaining("read-only");
      assertThatThrownBy(() -> Kernels.copy(other, 0, closed, 0, FRAME))
          .isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> Kernels.copy(closed, 0, other, 0, FRAME))
          .isInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void threadsShareAKernelFromItsFirstUse() throws Exception {
    Kernel fresh =
        Vectors.fastestKernel(new ElementOperation(Kind.COMBINE, BuiltInType.INT32, BuiltInOp.SUM));
    Callable<int[]> doubling =
        () -> {
          int[] values = IntStream.range(0, 1000).toArray();
          MemorySegment segment = MemorySegment.ofArray(values);
          fresh.combine(segment, 0, segment, 0, segment, 0, values.length);
          return values;
        };
    try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
      for (Future<int[]> result :
          threads.invokeAll(Collections.nCopies(4, doubling), 60, TimeUnit.SECONDS)) {
        assertThat(result.get()).isEqualTo(IntStream.range(0, 1000).map(i -> 2 * i).toArray());
      }
    }
  }

  @Test
  void averagesCombineAsSums() {
    float[] values = {1, 2};
    MemorySegment segment = MemorySegment.ofArray(values);
    Kernels.combiner(BuiltInType.FLOAT32, BuiltInOp.AVG)
        .combine(segment, 0, segment, 0, segment, 4, 1);
    assertThat(values).containsExactly(3, 2);
  }

  @Test
  void aDivisorMayExceedTheRangeOfTheType() {
    byte[] values = {-1, 127, -128};
    MemorySegment segment = MemorySegment.ofArray(values);
    Kernels.divider(BuiltInType.UINT8, 200).map(segment, 0, segment, 0, 1);
    Kernels.divider(BuiltInType.INT8, 128).map(segment, 1, segment, 1, 2);
    assertThat(values).containsExactly(1, 0, -1);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64})
  void badRangesAreRefused(int count) {
    Combiner sum = Kernels.combiner(BuiltInType.INT32, BuiltInOp.SUM);
    MemorySegment good = MemorySegment.ofArray(new int[count]);
    MemorySegment closed;
    try (Arena arena = Arena.ofConfined()) {
      closed = arena.allocate(good.byteSize());
    }
    assertThatThrownBy(() -> sum.combine(good, 0, good, 0, good, 1, count))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> sum.combine(good, 0, closed, 0, good, 0, count))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> sum.combine(good.asReadOnly(), 0, good, 0, good, 0, count))
        .hasMessageContaining("read-only");
    assertThatThrownBy(() -> sum.combine(good, 0, good, 0, good, 0, -count))
        .hasMessageContaining("negative");
    assertThatThrownBy(() -> Kernels.copy(good, 0, good, 0, -count))
        .isInstanceOf(IndexOutOfBoundsException.class);
  }

  @Test
  void factoriesNameWhatTheyCannotDo() {
    assertRefused(() -> Kernels.combiner(BuiltInType.BFLOAT16, BuiltInOp.SUM), "BFLOAT16");
    assertRefused(() -> Kernels.combiner(BuiltInType.FLOAT32, BuiltInOp.BITWISE_OR), "BITWISE_OR");
    assertRefused(() -> Kernels.widener(BuiltInType.INT16), "INT16");
    assertRefused(() -> Kernels.narrower(BuiltInType.FLOAT64), "FLOAT64");
    assertRefused(() -> Kernels.scaler(BuiltInType.FLOAT16, 2), "FLOAT16");
    assertRefused(() -> Kernels.divider(BuiltInType.FLOAT32, 2), "FLOAT32");
    assertRefused(() -> Kernels.divider(BuiltInType.INT32, 0), "positive");
  }

  private static void assertRefused(Runnable call, String cause) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause);
  }
}
