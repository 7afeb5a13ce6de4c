package io.jccl.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class WindowTest {
  @Test
  void aWindowThatRefusesAFrameIsHalfFullEvenAfterItsByteCountHasWrapped() {
    Random random = new Random(3);
    Window window = new Window(8);
    int pending = 0;
    for (long total = 0; total < 5L << 30; ) {
      int bytes = random.nextInt(Frame.MAX_PAYLOAD + 1) >> random.nextInt(3);
      if (!window.hasRoomFor(bytes)) {
        assertThat(window.isHalfFull()).isTrue();
        assertThat(window.bytes()).isEqualTo(pending).isLessThanOrEqualTo(8 * Frame.MAX_PAYLOAD);
        window.credit(window.added());
        pending = 0;
      }
      window.add(bytes);
      pending += bytes;
      total += bytes;
    }
  }

  @Test
  void aFasterLinkGetsALongerWindowWithinBounds() {
    assertThat(DoubleStream.of(0, 12.5e9, 25e9, 50e9, 1e12).mapToInt(Window::slotsFor))
        .containsExactly(8, 8, 16, 32, 32);
  }

  @Test
  void creditThatArrivesLateIsIgnored() {
    Window window = new Window(8);
    for (int bytes : new int[] {1, 20, 300}) {
      window.add(bytes);
    }
    window.credit(2);
    window.credit(1);
    assertThat(window.bytes()).isEqualTo(300);
  }
}
