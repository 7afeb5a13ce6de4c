package io.jccl.tests.collective;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmResultsTest extends ResultsContract {
  @Override
  String transport() {
    return "shm";
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResultThatIsLargeEnoughForZeroCopyIsRight(boolean inPlace) {
    int count = 1_100_003;
    int[] sum = IntStream.range(0, count).map(i -> 3 * i + 3).toArray();
    try (ThreadJob job = ThreadJob.of("aaa")) {
      job.run(
          comm -> {
            Buffer in = comm.allocate(DataType.INT32, count);
            Buffer out = inPlace ? in : comm.allocate(DataType.INT32, count);
            int[] own = IntStream.range(0, count).map(i -> i + comm.rank()).toArray();
            in.segment().copyFrom(MemorySegment.ofArray(own));
            comm.allReduce(in, out, ReduceOp.SUM);
            assertThat(out.segment().toArray(JAVA_INT)).isEqualTo(sum);
          });
    }
  }
}
