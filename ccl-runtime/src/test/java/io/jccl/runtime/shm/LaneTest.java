package io.jccl.runtime.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.Link;
import java.lang.foreign.Arena;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaneTest {
  @Test
  void eachFrameOfALapHasALineOfItsOwnBeforeTheRing() {
    var lane = new Lane(Arena.ofAuto().allocate(Lane.bytes(2, 1 << 20), Lane.LINE));
    assertThat(IntStream.range(0, Lane.CELLS).map(frame -> Lane.inline(frame) / Lane.LINE))
        .doesNotHaveDuplicates()
        .allMatch(line -> line < lane.offsetOf(0) / Lane.LINE);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 5, 8, 100, 4000})
  void theRingAndTheShuttlesFillALaneOfAnySize(int ranks) {
    int bytes = Lane.bytes(ranks, 4 << 20);
    var lane = new Lane(Arena.ofAuto().allocate(bytes, Lane.LINE));
    assertThat(lane.offsetOf(lane.ringBytes() - 1) + 1).isEqualTo(lane.shuttle(0));
    assertThat(lane.shuttle(Shuttles.EACH - 1) + lane.frameBytes())
        .isBetween(bytes - SharedFile.PAGE, bytes);
    assertThat(lane.frameBytes()).isBetween(Link.SMALL_FRAME, lane.ringBytes() / 4);
  }

  @ParameterizedTest
  @ValueSource(longs = {1L << 31, 1L << 32})
  void stampsTellFramesApartWhereTheirNumbersWrap(long wrap) {
    var lane = new Lane(Arena.ofAuto().allocate(Lane.bytes(2, 0), Lane.LINE));
    for (long frame = wrap - 2 * Lane.CELLS; frame < wrap + Lane.CELLS; frame++) {
      assertThat(Lane.isOf(lane.stamp(frame), frame)).isFalse();
      lane.publish(frame, 7, frame);
      assertThat(Lane.isOf(lane.stamp(frame), frame)).isTrue();
      assertThat((int) lane.stamp(frame)).isEqualTo(7);
    }
  }
}
