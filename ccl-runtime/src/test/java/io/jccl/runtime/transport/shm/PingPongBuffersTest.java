package io.jccl.runtime.transport.shm;

import static io.jccl.runtime.transport.shm.Pair.receive;
import static io.jccl.runtime.transport.shm.Pair.send;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PingPongBuffersTest {
  private final Pair pair = new Pair(1 << 20);
  private final ShmLink left = Pair.link(pair.left, 0, ShmLink.SMALL_RING);
  private final ShmLink right = Pair.link(pair.right, 0, ShmLink.SMALL_RING);

  PingPongBuffersTest() {
    left.maxPayload();
    right.maxPayload();
  }

  @Test
  void aReplyGoesInTheMemoryThatTheLastFrameCameIn() {
    send(left, 1024, 1);
    long last = send(left, 1024, 2);
    receive(right, 1024, 1);
    receive(right, 1024, 2);
    assertThat(send(right, 1024, 3)).isEqualTo(last);
    receive(left, 1024, 3);
  }

  @Test
  void aRankThatHasSentAllItsBuffersGoesOnSending() {
    for (long frame = 0; frame < 10 * PingPongBuffers.EACH; frame++) {
      send(left, 1024, frame);
      receive(right, 1024, frame);
    }
    // The other end now holds every buffer, and none may be handed out twice.
    for (long frame = 0; frame < 3 * PingPongBuffers.EACH; frame++) {
      send(right, 1024, frame);
    }
    for (long frame = 0; frame < 3 * PingPongBuffers.EACH; frame++) {
      receive(left, 1024, frame);
    }
  }
}
