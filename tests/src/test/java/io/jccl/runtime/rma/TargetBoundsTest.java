package io.jccl.runtime.rma;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.DataType;
import io.jccl.runtime.p2p.BadFrameException;
import io.jccl.runtime.p2p.FrameKind;
import io.jccl.runtime.p2p.WindowTarget;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The checks at a window's owner, which no caller that checks for itself can reach. */
class TargetBoundsTest {
  @Test
  void aRequestOutOfBoundsIsRefusedAndChangesNothing() {
    WindowTarget host = Hosts.of(DataType.INT32, 4);
    MemorySegment ones = MemorySegment.ofArray(new int[] {1, 1});
    for (ThrowingCallable request :
        List.<ThrowingCallable>of(
            () -> host.update(FrameKind.PUT, 0, 12, ones),
            () -> host.update(FrameKind.PUT, 0, -4, ones),
            () -> host.update(FrameKind.ACCUMULATE, 0, 2, ones),
            () -> host.range(8, Long.MAX_VALUE - 3),
            () -> host.answer(0, MemorySegment.ofArray(new long[] {4, 1, 0})))) {
      assertThatThrownBy(request)
          .isInstanceOf(BadFrameException.class)
          .hasMessageContaining("bounds");
    }
    host.update(FrameKind.ACCUMULATE, 0, 8, ones);
    assertThat(host.range(0, 16).buffer().segment().toArray(JAVA_INT)).containsExactly(0, 0, 1, 1);
  }
}
