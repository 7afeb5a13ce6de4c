package io.jccl.runtime.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One-way traffic, which soon runs out of shuttles and goes round the ring. */
class RingTest {
  private final Random random = new Random(1);
  private final Queue<MemorySegment> inFlight = new ArrayDeque<>();
  private ShmLink sender;
  private ShmLink receiver;

  @ParameterizedTest
  @ValueSource(ints = {0, 256 << 10, 4 << 20})
  void framesArriveWholeWhereverShortAndWholeLapsMeet(int budget) {
    connect(budget);
    boolean shortLap = false;
    int refusals = 0;
    for (int frame = 0; frame < 4000; frame++) {
      shortLap ^= random.nextInt(150) == 0;
      int most = Math.min(sender.maxPayload(), ShmLink.SHORT_LAP_FRAME);
      int bytes = random.nextInt(random.nextInt(8) == 0 ? 2 * ShmQueue.LINE : most + 1);
      while (send(bytes, shortLap) == Link.NOT_READY) {
        refusals++;
        receive(1 + random.nextInt(inFlight.size()));
      }
    }
    receive(inFlight.size());
    assertThat(receiver.hasFrame()).isFalse();
    assertThat(refusals).as("times that the ring was full").isGreaterThan(10);
  }

  @Test
  void aShortLapKeepsToFourFrames() {
    connect(4 << 20);
    for (int buffer = 0; buffer < PingPongBuffers.EACH; buffer++) {
      send(ShmLink.SHORT_LAP_FRAME, true);
      receive(1);
    }
    long first = send(ShmLink.SHORT_LAP_FRAME, true);
    for (int frame = 1; frame < 20; frame++) {
      receive(1);
      assertThat(send(ShmLink.SHORT_LAP_FRAME, true))
          .isEqualTo(first + frame % 4 * ShmLink.SHORT_LAP_FRAME);
    }
  }

  private void connect(int budget) {
    var there = new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, budget), ShmQueue.LINE));
    var back = new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, budget), ShmQueue.LINE));
    sender = new ShmLink(1, there, back, new PeerMappings(0));
    receiver = new ShmLink(0, back, there, new PeerMappings(0));
  }

  private long send(int bytes, boolean shortLap) {
    long at = shortLap ? sender.claimOnShortLap(bytes) : sender.claim(bytes);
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
