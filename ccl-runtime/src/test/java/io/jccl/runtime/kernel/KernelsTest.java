package io.jccl.runtime.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KernelsTest {
  /** Long enough to go to the C library, where both ends are native. */
  private static final int FRAME = 32 * 1024;

  @Test
  void anyLengthIsCopiedBetweenEveryMixOfSegments() throws IOException {
    var random = new Random(3);
    List<MemorySegment> ins = Samples.segments(FRAME + 512);
    for (MemorySegment out : Samples.segments(FRAME + 512)) {
      for (MemorySegment in : ins) {
        for (int bytes :
            IntStream.concat(IntStream.range(0, 70), IntStream.of(4095, FRAME + 1)).toArray()) {
          byte[] data = new byte[bytes + 128];
          random.nextBytes(data);
          in.copyFrom(MemorySegment.ofArray(data));
          MemorySegment target = out.asSlice(0, data.length).fill((byte) 0);
          int from = random.nextInt(64);
          int to = random.nextInt(64);
          byte[] expected = new byte[data.length];
          System.arraycopy(data, from, expected, to, bytes);

          Kernels.copy(target, to, in.asSlice(0, from + bytes), from, bytes);

          assertThat(target.mismatch(MemorySegment.ofArray(expected))).isEqualTo(-1);
        }
      }
    }
  }

  @Test
  void aFrameIsNotCopiedToOrFromABadRange() {
    MemorySegment array = MemorySegment.ofArray(new byte[FRAME]);
    MemorySegment block = Arena.ofAuto().allocate(FRAME);
    MemorySegment closed;
    try (Arena arena = Arena.ofShared()) {
      closed = arena.allocate(FRAME);
    }
    for (MemorySegment other : List.of(array, block)) {
      assertThatThrownBy(() -> Kernels.copy(array, 0, other, 1, FRAME))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> Kernels.copy(other, 1, array, 0, FRAME))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> Kernels.copy(other.asReadOnly(), 0, array, 0, FRAME))
          .hasMessageContaining("read-only");
      assertThatThrownBy(() -> Kernels.copy(other, 0, closed, 0, FRAME))
          .isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> Kernels.copy(closed, 0, other, 0, FRAME))
          .isInstanceOf(IllegalStateException.class);
    }
  }
}
