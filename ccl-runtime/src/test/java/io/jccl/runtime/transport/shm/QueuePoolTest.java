package io.jccl.runtime.transport.shm;

import static io.jccl.runtime.transport.shm.Pair.receive;
import static io.jccl.runtime.transport.shm.Pair.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.JcclException;
import io.jccl.spi.Link;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class QueuePoolTest {
  private static final int BULK = 1 << 20;

  private final Pair pair = new Pair(128 * 1024);

  @Test
  void channelsComeAndGoInTheSameMemoryWhetherOrNotTheyAreRead() {
    for (int channel = 0; channel < 1000; channel++) {
      ShmLink sender = Pair.link(pair.left, channel, BULK);
      send(sender, 1000, channel);
      ShmLink receiver = Pair.link(pair.right, channel, BULK);
      if (channel % 2 == 0) {
        receive(receiver, 1000, channel);
        assertThat(receiver.hasFrame()).isFalse();
      }
      receiver.close();
      sender.close();
      pair.right.tidy();
    }
  }

  @Test
  void aClosedSendersMemoryIsNotReusedWhileItsReceiverReads() {
    ShmLink first = Pair.link(pair.left, 1, BULK);
    ShmLink receiver = Pair.link(pair.right, 1, BULK);
    send(first, 1000, 11);
    first.close();
    pair.right.tidy();
    send(Pair.link(pair.left, 2, BULK), 1000, 22);
    receive(receiver, 1000, 11);
  }

  @Test
  void withNoRoomForABulkRingSmallFramesGoOn() {
    ShmLink sender = Pair.link(pair.left, 0, BULK);
    ShmLink receiver = Pair.link(pair.right, 0, BULK);
    assertThat(sender.maxPayload()).isEqualTo(Link.SMALL_FRAME);
    for (int frame = 0; frame < 10_000; frame += 2) {
      send(sender, Link.SMALL_FRAME - frame % 3000, frame);
      send(sender, Link.SMALL_FRAME, frame + 1);
      receive(receiver, Link.SMALL_FRAME - frame % 3000, frame);
      receive(receiver, Link.SMALL_FRAME, frame + 1);
    }
  }

  @Test
  void aFullPoolIsAnErrorWithTheFix() {
    assertThatThrownBy(
            () -> LongStream.range(0, 100).forEach(n -> send(Pair.link(pair.left, n, BULK), 8, n)))
        .isInstanceOf(JcclException.class)
        .hasMessageContaining("--shm-size");
  }
}
