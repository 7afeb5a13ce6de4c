package io.jccl;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ViewsTest {
  @Test
  void aNioBufferIsViewedBetweenItsPositionAndLimit() {
    FloatBuffer floats =
        ByteBuffer.allocateDirect(40).order(ByteOrder.nativeOrder()).asFloatBuffer();
    Buffer view = Buffer.of(floats.position(2).limit(5));
    view.segment().set(JAVA_FLOAT, 0, 7);
    assertThat(view).hasToString("3 x FLOAT32");
    assertThat(floats.get()).isEqualTo(7);
    assertThat(
            Stream.of(
                    ByteBuffer.allocate(1),
                    ShortBuffer.allocate(1),
                    IntBuffer.allocate(1),
                    LongBuffer.allocate(1),
                    DoubleBuffer.allocate(1))
                .map(nio -> Buffer.of(nio).type()))
        .containsExactly(
            DataType.INT8, DataType.INT16, DataType.INT32, DataType.INT64, DataType.FLOAT64);
  }

  @Test
  void numbersInTheWrongOrderAreRefused() {
    ByteBuffer bytes = ByteBuffer.allocate(8);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Buffer.of(bytes.asIntBuffer()))
        .withMessageContainingAll("BIG_ENDIAN", "nativeOrder");
    assertThatIllegalArgumentException().isThrownBy(() -> Buffer.of(bytes, DataType.BFLOAT16));
    assertThatIllegalArgumentException().isThrownBy(() -> Buffer.of(CharBuffer.allocate(1)));
    assertThat(Buffer.of(bytes, DataType.UINT8).count()).isEqualTo(8);
    assertThat(Buffer.of(bytes.order(ByteOrder.nativeOrder()), DataType.BFLOAT16).count())
        .isEqualTo(4);
  }

  @Test
  void optionsGoBackIntoABuilderWhole() {
    Options all =
        Options.builder()
            .algorithm("ring")
            .timeout(Duration.ofSeconds(3))
            .determinism(Determinism.STRICT)
            .wireType(DataType.FLOAT16)
            .roundEachHop(true)
            .scale(2)
            .build();
    assertThat(all.toBuilder().build()).isEqualTo(all);
    assertThat(all.toBuilder().scale(3).build().scale()).isEqualTo(3);
    assertThat(all.scale()).isEqualTo(2);
  }
}
