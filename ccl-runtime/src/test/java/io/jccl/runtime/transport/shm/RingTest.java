package io.jccl.runtime.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One-way traffic, which soon runs out of ping-pong buffers and uses the ring. */
class RingTest {
  private static final int SHORT_FRAME = Link.SHORT_WINDOW / 4;

  private final Random random = new Random(1);
  private final Queue<MemorySegment> inFlight = new ArrayDeque<>();
  private ShmLink sender;
  private ShmLink receiver;

  @ParameterizedTest
  @ValueSource(ints = {16 << 10, 128 << 10, 2 << 20})
  void framesArriveWholeAsTheRingGrowsAndWhereverItsWindowChanges(int bulkBytes) {
    connect(bulkBytes);
    boolean shortWindow = false;
    int refusals = 0;
    for (int frame = 0; frame < 4000; frame++) {
      shortWindow ^= random.nextInt(150) == 0;
      int most = Math.min(sender.payloadFor(frame), Math.min(frame * 20, SHORT_FRAME));
      int bytes = random.nextInt(random.nextInt(8) == 0 ? 2 * ShmQueue.LINE : most + 1);
      while (send(bytes, shortWindow) == Link.NOT_READY) {
        refusals++;
        receive(1 + random.nextInt(inFlight.size()));
      }
    }
    receive(inFlight.size());
    assertThat(receiver.hasFrame()).isFalse();
    assertThat(refusals).as("times that the ring was full").isGreaterThan(10);
  }

  @Test
  void aShortWindowKeepsToFourFrames() {
    connect(2 << 20);
    sender.maxPayload();
    for (int buffer = 0; buffer < PingPongBuffers.EACH; buffer++) {
      send(SHORT_FRAME, true);
      receive(1);
    }
    long first = send(SHORT_FRAME, true);
    for (int frame = 1; frame < 20; frame++) {
      receive(1);
      assertThat(send(SHORT_FRAME, true)).isEqualTo(first + frame % 4 * SHORT_FRAME);
    }
  }

  private void connect(int bulkBytes) {
    var pair = new Pair(4 << 20);
    sender = Pair.link(pair.left, 0, bulkBytes);
    receiver = Pair.link(pair.right, 0, bulkBytes);
  }

  private long send(int bytes, boolean shortWindow) {
    long at = shortWindow ? sender.claimInShortWindow(bytes) : sender.claim(bytes);
    if (at != Link.NOT_READY) {
      byte[] payload = new byte[bytes];
      random.nextBytes(payload);
      inFlight.add(MemorySegment.ofArray(payload));
      MemorySegment.copy(MemorySegment.ofArray(payload), 0, sender.outbox(), at, bytes);
      sender.commit(0);
    }
    return at;
  }

  private void receive(int frames) {
    for (int i = 0; i < frames; i++) {
      long at = receiver.peek();
      MemorySegment payload = receiver.inbox().asSlice(at, receiver.length());
      assertThat(payload.mismatch(inFlight.remove())).isEqualTo(-1);
      receiver.release();
    }
  }
}
