package io.jccl.runtime.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.kernel.ElementOperation.Kind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link CompiledKernelsTest} shows that a rehearsal ends, since an understudy allocates. */
class WarmupGateTest {
  private static final int COUNT = 2051;
  private static final int FIRST = 2;

  private final SplittableRandom random = new SplittableRandom(5);

  @ParameterizedTest
  @MethodSource("vectorOperations")
  void anUnderstudyDoesWhatTheScalarLoopDoes(ElementOperation operation) {
    MemorySegment a = Samples.elements(Samples.inType(operation), COUNT, random);
    MemorySegment b = Samples.elements(Samples.inType(operation), COUNT, random);
    MemorySegment expected = Samples.elements(Samples.outType(operation), COUNT + 1, random);
    MemorySegment found =
        MemorySegment.ofArray(new byte[(int) expected.byteSize()]).copyFrom(expected);
    long operand = 0x3fc0_0000_3fc0_0000L;
    long in = (long) FIRST * operation.inBytes();
    long out = (long) FIRST * operation.outBytes();

    new KernelSpecializer(ScalarLoop.class, operation)
        .run(expected, out, a, in, b, in, COUNT - FIRST, operand);
    new ScalarFallback(operation, ScalarArithmetic.of(operation))
        .run(found, 0, a, 0, b, 0, FIRST, COUNT, operand);

    assertThat(Samples.firstDifference(Samples.outType(operation), expected, found)).isEqualTo(-1);
  }

  static List<ElementOperation> vectorOperations() {
    return Samples.operations().stream()
        .filter(each -> each.kind() != Kind.DIVIDE && each.kind() != Kind.COPY)
        .toList();
  }

  @Test
  void aColdLoopGetsAShortRangeWholeAndOnlyTheStartOfALongOne() {
    assertThat(elementsThatAColdLoopGets(2047)).isEqualTo(2047);
    assertThat(elementsThatAColdLoopGets(2048)).isEqualTo(512);
  }

  /** The loop doubles, and this understudy triples. */
  private static long elementsThatAColdLoopGets(int count) {
    var sum = new ElementOperation(Kind.COMBINE, BuiltInType.INT32, BuiltInOp.SUM);
    int[] values = IntStream.generate(() -> 1).limit(count).toArray();
    MemorySegment ones = MemorySegment.ofArray(values);
    new WarmupGate(new KernelSpecializer(VectorCombineLoop.class, sum), sum, (x, _) -> 3 * x)
        .run(ones, 0, ones, 0, ones, 0, count, 0);
    assertThat(Arrays.stream(values).distinct()).isSubsetOf(2, 3);
    return Arrays.stream(values).filter(value -> value == 2).count();
  }
}
