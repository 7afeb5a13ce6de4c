package io.jccl.runtime.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.kernel.ElementOperation.Kind;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Vector instructions run only once the optimising compiler has been at a loop. Until then every
 * vector is an object, so a kernel that allocates nothing is a compiled one.
 */
class CompiledKernelsTest {
  private static final int BYTES = 1 << 21;

  private final SplittableRandom random = new SplittableRandom(4);

  /** The numbers are places in {@link Samples#segments}. */
  @ParameterizedTest
  @CsvSource({
    "COMBINE, FLOAT32, SUM, 2, 2, 1",
    "COMBINE, FLOAT32, MIN, 1, 6, 0",
    "COMBINE, FLOAT64, MAX, 3, 1, 3",
    "COMBINE, UINT64, MAX, 0, 1, 5",
    "COMBINE, INT8, PROD, 8, 2, 0",
    "SCALE, FLOAT32, PROD, 0, 2, 2",
    "WIDEN, FLOAT16, , 0, 7, 7",
    "NARROW, FLOAT16, , 6, 0, 0",
    "WIDEN, BFLOAT16, , 2, 1, 1",
    "NARROW, BFLOAT16, , 1, 0, 0",
    "WIDEN, FLOAT8_E5M2, , 0, 5, 5",
    "NARROW, FLOAT8_E4M3, , 0, 2, 2"
  })
  void compiledKernelsMatchTheirTwinsAndAllocateNothing(
      Kind kind, BuiltInType type, BuiltInOp op, int out, int a, int b) throws IOException {
    checkCompiled(new ElementOperation(kind, type, op), out, a, b);
  }

  @Tag("full")
  @ParameterizedTest
  @MethodSource("io.jccl.runtime.kernel.Samples#operations")
  void soDoesEveryOperation(ElementOperation operation) throws IOException {
    int place = Samples.operations().indexOf(operation);
    checkCompiled(operation, place % 9, (place + 4) % 9, place / 9);
  }

  private void checkCompiled(ElementOperation operation, int outPlace, int aPlace, int bPlace)
      throws IOException {
    MemorySegment out = Samples.segments(BYTES).get(outPlace);
    MemorySegment a = Samples.segments(BYTES).get(aPlace);
    MemorySegment b = Samples.segments(BYTES).get(bPlace);
    MemorySegment hard = hardElements(operation);
    Trial trial = new Trial(operation, random);
    Runnable warmUp =
        () -> {
          for (int i = 0; i < 200; i++) {
            trial.run(out, 1, a, 2, b, 3, random.nextInt(300));
          }
        };
    Runnable checks =
        () -> {
          for (int count = 0; count < 200; count++) {
            trial.check(out, a, b, count);
          }
          trial.check(out, a, b, hard, hard);
        };

    // The checks are repeated if they made the JIT discard its code.
    Instant deadline = Instant.now().plusSeconds(120);
    while (trial.allocatesIn(warmUp) || trial.allocatesIn(checks)) {
      assertThat(Instant.now()).as("%s should stop allocating", operation).isBefore(deadline);
    }
  }

  /** Returns every code for widening; for narrowing, every tie and the floats next to it. */
  private MemorySegment hardElements(ElementOperation operation) {
    BuiltInType type = operation.type();
    if (!type.isNarrowFloat()) {
      return Samples.elements(type, 70_000, random);
    }
    int codes = 1 << (8 * type.byteSize());
    if (operation.kind() == Kind.WIDEN) {
      MemorySegment all = Samples.elements(type, 2 * codes, random);
      for (int code = 0; code < codes; code++) {
        Samples.set(all, type, code, code);
      }
      return all;
    }
    NarrowFloat format = NarrowFloat.of(type);
    float[] values = new float[4 * codes];
    for (int code = 0, at = 0; code < codes; code++) {
      float value = format.widen(code);
      float next = format.widen(code + 1);
      float gap = Float.isFinite(next) ? next - value : value - format.widen(code - 1);
      float tie = value + gap / 2;
      for (float each : List.of(value, Math.nextDown(tie), tie, Math.nextUp(tie))) {
        values[at++] = each;
      }
    }
    return MemorySegment.ofArray(values);
  }
}
