package io.jccl.runtime.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmQueueTest {
  private final ShmQueue queue =
      new ShmQueue(Arena.ofAuto().allocate(ShmQueue.BYTES, ShmQueue.LINE), 0);

  @Test
  void eachCellHasALineOfItsOwn() {
    assertThat(IntStream.range(0, ShmQueue.CELLS).map(frame -> queue.inline(frame) / ShmQueue.LINE))
        .doesNotHaveDuplicates()
        .allMatch(line -> line < ShmQueue.BYTES / ShmQueue.LINE);
  }

  @ParameterizedTest
  @ValueSource(longs = {1L << 31, 1L << 32})
  void stampsTellFramesApartWhereTheirNumbersWrap(long wrap) {
    for (long frame = wrap - 2 * ShmQueue.CELLS; frame < wrap + ShmQueue.CELLS; frame++) {
      assertThat(ShmQueue.isOf(queue.stamp(frame), frame)).isFalse();
      queue.publish(frame, 7, frame);
      assertThat(ShmQueue.isOf(queue.stamp(frame), frame)).isTrue();
      assertThat((int) queue.stamp(frame)).isEqualTo(7);
    }
  }
}
