package io.jccl.tests.collective;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.DeviceGraph;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import java.util.Arrays;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("gpu")
class DeviceGroupsTest {
  @Nested
  class Staged extends GroupsContract {
    Staged() {
      super("staged");
    }
  }

  @Nested
  class Kernel extends GroupsContract {
    Kernel() {
      super("kernel");
    }

    @Test
    void eachReplayHasTheCountsThatTheGraphHasJustWorkedOut() {
      run(
          "ab",
          rank -> {
            int own = rank.comm().rank();
            Buffer sent = rank.of(0, 0);
            Buffer received = rank.of(0, 0);
            Buffer total = rank.of(0, 0);
            Buffer in = rank.of(10 * own, 10 * own + 1, 10 * own + 2);
            Buffer out = rank.of(0, 0, 0, 0, 0, 0);
            rank.calls().barrier();
            DeviceGraph graph =
                rank.stream()
                    .capture(
                        () -> {
                          rank.calls()
                              .callGroup()
                              .allToAll(sent, received)
                              .allReduce(sent, total, ReduceOp.SUM)
                              .run();
                          rank.calls().allToAllV(in, sent, out, received);
                        });
            for (int first = 0; first <= 3; first++) {
              rank.copy(Buffer.of(new long[] {first, 3 - first}), sent);
              graph.launch(rank.stream());
              int count = own == 0 ? first : 3 - first;
              long[] expected = new long[2 * count];
              int start = own * first;
              Arrays.setAll(expected, i -> i / count * 10 + start + i % count);
              rank.assertHolds(out.slice(0, 2 * count), Buffer.of(expected));
              rank.assertHolds(total, Buffer.of(new long[] {2 * first, 6 - 2 * first}));
            }
          });
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            1  | 4 | 2 | count 4 and offset 1, is not inside the input, which has 4
            -1 | 1 | 2 | count -1 and offset 0, is not inside the input
            1  | 1 | 4 | count 1 and offset 4, is not inside the output
            1  | 1 | 0 | the blocks of ranks 0 and 1 overlap
            2  | 1 | 2 | sends 2 elements to rank 0
            1  | 2 | 2 | sends 2 elements to rank 1
            """)
    void aBadCountIsNamedOnAllRanks(long first, long second, long offset, String complaint) {
      run(
          "aa",
          rank -> {
            boolean isWrong = rank.comm().rank() == 1;
            Buffer sent = isWrong ? rank.of(first, second) : rank.of(1, 1);
            Buffer offsets = rank.of(0, isWrong ? offset : 1);
            Buffer in = rank.of(1, 2, 3, 4);
            Buffer out = rank.of(0, 0, 0, 0);
            Buffer received = rank.of(1, 1);
            assertThatThrownBy(
                    () -> {
                      rank.calls().allToAllV(in, sent, null, out, received, offsets);
                      rank.finish();
                      rank.comm().barrier();
                    })
                .isInstanceOf(JcclException.class)
                .hasMessageContaining(complaint);
          });
    }
  }
}
