package io.jccl.runtime.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.Link;
import java.lang.foreign.Arena;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmQueueTest {
  @Test
  void eachFrameOfALapHasALineOfItsOwnBeforeTheRing() {
    var lane = new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, 1 << 20), ShmQueue.LINE));
    assertThat(
            IntStream.range(0, ShmQueue.CELLS).map(frame -> ShmQueue.inline(frame) / ShmQueue.LINE))
        .doesNotHaveDuplicates()
        .allMatch(line -> line < lane.offsetOf(0) / ShmQueue.LINE);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 5, 8, 100, 4000})
  void theRingAndTheShuttlesFillALaneOfAnySize(int ranks) {
    int bytes = ShmQueue.bytes(ranks, 4 << 20);
    var lane = new ShmQueue(Arena.ofAuto().allocate(bytes, ShmQueue.LINE));
    assertThat(lane.offsetOf(lane.ringBytes() - 1) + 1).isEqualTo(lane.buffer(0));
    assertThat(lane.buffer(PingPongBuffers.EACH - 1) + lane.frameBytes())
        .isBetween(bytes - SharedFile.PAGE, bytes);
    assertThat(lane.frameBytes()).isBetween(Link.SMALL_FRAME, lane.ringBytes() / 4);
  }

  @ParameterizedTest
  @ValueSource(longs = {1L << 31, 1L << 32})
  void stampsTellFramesApartWhereTheirNumbersWrap(long wrap) {
    var lane = new ShmQueue(Arena.ofAuto().allocate(ShmQueue.bytes(2, 0), ShmQueue.LINE));
    for (long frame = wrap - 2 * ShmQueue.CELLS; frame < wrap + ShmQueue.CELLS; frame++) {
      assertThat(ShmQueue.isOf(lane.stamp(frame), frame)).isFalse();
      lane.publish(frame, 7, frame);
      assertThat(ShmQueue.isOf(lane.stamp(frame), frame)).isTrue();
      assertThat((int) lane.stamp(frame)).isEqualTo(7);
    }
  }
}
