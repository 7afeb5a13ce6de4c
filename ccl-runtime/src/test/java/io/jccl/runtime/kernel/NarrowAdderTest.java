package io.jccl.runtime.kernel;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NarrowAdderTest {
  @ParameterizedTest
  @CsvSource({
    "BFLOAT16, 1, 1024, 65536",
    "BFLOAT16, 0.3333333333333333, 1024, 65536",
    "BFLOAT16, 0, 1024, 65536",
    "BFLOAT16, 1, 65539, 65536",
    "BFLOAT16, 0.3333333333333333, 65539, 65536",
    "FLOAT16, 1, 65539, 65539",
    "FLOAT16, 0.3333333333333333, 65539, 65539",
    "FLOAT16, 0, 65539, 65539"
  })
  void everyCodeGivesWhatTheScalarConversionsGive(
      BuiltInType type, double factor, int piece, int fused) {
    NarrowFloat format = NarrowFloat.of(type);
    var random = new Random(1);
    short[] a = new short[65_536 + 3];
    short[] b = new short[a.length];
    for (int i = 0; i < a.length; i++) {
      a[i] = (short) (i + 1);
      b[i] = (short) (random.nextBoolean() ? random.nextInt() : i + random.nextInt(-900, 900));
    }
    MemorySegment sums = Arena.ofAuto().allocateFrom(JAVA_SHORT, a);

    // Short pieces go to the vector loop, and long ones to its understudy until it is compiled.
    NarrowAdder adder = NarrowAdder.of(type, BuiltInOp.SUM, factor);
    long done = 0;
    for (int first = 0; first < a.length; first += piece) {
      long at = (long) first * Short.BYTES;
      int count = Math.min(piece, a.length - first);
      done += adder.add(sums, at, sums, at, MemorySegment.ofArray(b), at, count);
    }

    assertThat(done).isEqualTo(fused);
    float[] found = new float[a.length];
    float[] expected = new float[a.length];
    for (int i = 0; i < a.length; i++) {
      float sum = (format.widen(a[i]) + format.widen(b[i])) * (float) factor;
      expected[i] = format.widen(i < done ? format.narrow(sum) : a[i]);
      found[i] = format.widen(sums.getAtIndex(JAVA_SHORT, i));
    }
    assertThat(found).isEqualTo(expected);
  }

  /** One rank's loop may be compiled before another's, and both must get the same bits. */
  @Test
  void aNanHasOneCodeWhicheverLoopAddsIt() {
    short[] sums = new short[8192];
    short[] terms = new short[sums.length];
    Arrays.fill(sums, (short) 0x7F80);
    Arrays.fill(terms, (short) 0xFF80);
    MemorySegment memory = MemorySegment.ofArray(sums);

    NarrowAdder.of(BuiltInType.BFLOAT16, BuiltInOp.SUM, 1)
        .add(memory, 0, memory, 0, MemorySegment.ofArray(terms), 0, sums.length);

    assertThat(NarrowFloat.of(BuiltInType.BFLOAT16).widen(sums[0])).isNaN();
    assertThat(sums).containsOnly(sums[0]);
  }
}
