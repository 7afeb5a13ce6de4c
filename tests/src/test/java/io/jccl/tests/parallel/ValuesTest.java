package io.jccl.tests.parallel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.JcclException;
import io.jccl.parallel.Codec;
import io.jccl.parallel.Values;
import io.jccl.tests.job.ThreadJob;
import java.io.DataInput;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
  @ParameterizedTest
  @ValueSource(strings = {"a", "aab", "abbcc"})
  void valuesOfAnySizeArriveInRankOrder(String layout) {
    List<String> texts =
        IntStream.range(0, layout.length()).mapToObj(r -> ("é" + r).repeat(r * r * 9000)).toList();
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            Values<String> values = Values.of(comm, Codec.STRING);
            String own = texts.get(comm.rank());
            int last = comm.size() - 1;
            boolean isRoot = comm.rank() == last;
            assertThat(values.broadcast(isRoot ? own : null, last)).isEqualTo(texts.getLast());
            assertThat(values.allGather(own)).isEqualTo(texts);
            assertThat(values.gather(own, last)).isEqualTo(isRoot ? texts : List.of());
            assertThat(values.reduce(own, String::concat, last).orElse(null))
                .isEqualTo(isRoot ? String.join("", texts) : null);
            assertThat(values.allReduce(own, String::concat)).isEqualTo(String.join("", texts));
          });
    }
  }

  @Test
  void whatOneRanksCodecOrOperatorThrowsReachesAllAndTheyGoOn() {
    Codec<Long> picky =
        Codec.of(
            (value, out) -> {
              if (value == 1) {
                throw new IOException("not one");
              }
              out.writeLong(value);
            },
            DataInput::readLong);
    Codec<Long> lazy = Codec.of((value, out) -> out.writeLong(value), in -> (long) in.readInt());
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            long rank = comm.rank();
            Values<Long> longs = Values.of(comm, Codec.LONG);
            assertThatThrownBy(() -> Values.of(comm, picky).allGather(rank))
                .isInstanceOf(JcclException.class)
                .hasMessageContainingAll("on rank 1", "not one");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> Values.of(comm, lazy).gather(rank, 2))
                .withMessageContainingAll("on rank 2", "4 of 8 bytes unread");
            assertThatThrownBy(() -> longs.allReduce(rank, (a, b) -> b / a))
                .hasMessageContainingAll("on rank 0", "by zero");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> longs.broadcast(null, 1))
                .withMessageContainingAll("on rank 1", "null");
            assertThatIllegalArgumentException().isThrownBy(() -> longs.gather(rank, 3));
            assertThat(longs.allReduce(rank, Long::sum)).isEqualTo(3);
          });
    }
  }
}
