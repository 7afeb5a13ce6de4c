package io.jccl.runtime.transport.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class PingPongBuffersTest {
  private final ShmQueue there = lane();
  private final ShmQueue back = lane();
  private final ShmLink left = new ShmLink(1, there, back, new PeerMappings(0));
  private final ShmLink right = new ShmLink(0, back, there, new PeerMappings(0));

  @Test
  void aReplyGoesInTheMemoryThatTheLastFrameCameIn() {
    send(left, 1);
    long last = send(left, 2);
    receive(right, 1);
    receive(right, 2);
    assertThat(send(right, 3)).isEqualTo(last);
    receive(left, 3);
  }

  @Test
  void aRankThatHasSentAllItsShuttlesGoesOnSending() {
    for (long frame = 0; frame < 10 * PingPongBuffers.EACH; frame++) {
      send(left, frame);
      receive(right, frame);
    }
    // The other end now holds every shuttle, and none may be handed out twice.
    for (long frame = 0; frame < 3 * PingPongBuffers.EACH; frame++) {
      send(right, frame);
    }
    for (long frame = 0; frame < 3 * PingPongBuffers.EACH; frame++) {
      receive(left, frame);
    }
  }

  private static ShmQueue lane() {
    return new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, 0), ShmQueue.LINE));
  }

  /** Returns the address that the payload was written to. */
  private static long send(ShmLink link, long word) {
    long at = link.claim(1024);
    link.outbox().set(JAVA_LONG, at, word);
    long address = link.outbox().address() + at;
    link.commit(word);
    return address;
  }

  private static void receive(ShmLink link, long word) {
    long at = link.peek();
    assertThat(link.length()).isEqualTo(1024);
    assertThat(link.inbox().get(JAVA_LONG, at)).isEqualTo(word);
    link.release();
  }
}
