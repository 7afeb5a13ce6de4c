package io.jccl.spi;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import java.lang.foreign.MemoryLayout;
import org.junit.jupiter.api.Test;

class PackingTest {
  private static final Packing INTS = packingOf(sequenceLayout(3, JAVA_INT));
  private static final Packing MIXED = packingOf(structLayout(JAVA_INT, JAVA_FLOAT));

  @Test
  void numbersOfOneTypeMatchHoweverTheyAreGrouped() {
    assertThat(INTS.hasValuesOf(Packing.of(DataType.INT32))).isTrue();
    assertThat(INTS.hasValuesOf(packingOf(structLayout(JAVA_INT, paddingLayout(4), JAVA_INT))))
        .isTrue();
    assertThat(INTS.hasValuesOf(Packing.of(DataType.FLOAT32))).isFalse();
  }

  @Test
  void mixedValuesMatchOnlyInTheSameOrderAndAreNoBytes() {
    assertThat(MIXED.hasValuesOf(packingOf(structLayout(JAVA_INT, paddingLayout(4), JAVA_FLOAT))))
        .isTrue();
    assertThat(MIXED.hasValuesOf(packingOf(structLayout(JAVA_FLOAT, JAVA_INT)))).isFalse();
    assertThat(MIXED.hasValuesOf(Packing.of(DataType.INT8))).isFalse();
    assertThat(Packing.of(DataType.INT8).hasValuesOf(MIXED)).isFalse();
  }

  private static Packing packingOf(MemoryLayout layout) {
    return Packing.of(DataType.of(layout));
  }
}
