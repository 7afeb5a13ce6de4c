package io.jccl.tests.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.tests.job.ThreadJob;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine's share of the promise; bench/allocation covers large calls and UCX. */
class AllocationTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @ParameterizedTest
  @ValueSource(strings = {"aa", "ab"})
  void warmBlockingCallsAllocateNothing(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            Buffer one = comm.allocate(DataType.FLOAT32, 1);
            Buffer two = comm.allocate(DataType.FLOAT32, 2);
            Buffer other = comm.allocate(DataType.FLOAT32, 2);
            long[] counts = {1, 1};
            // Early rounds wait for the compiler; a real allocation is in all of them.
            long[] allocated = {Long.MAX_VALUE};
            for (int round = 0; round < 100 && allocated[0] > 0; round++) {
              long before = THREADS.getCurrentThreadAllocatedBytes();
              for (int i = 0; i < 500; i++) {
                makeCalls(comm, one, two, other, counts, i % 2);
              }
              allocated[0] = THREADS.getCurrentThreadAllocatedBytes() - before;
              comm.allReduce(Buffer.of(allocated), ReduceOp.MAX);
            }
            assertThat(allocated).containsExactly(0);
          });
    }
  }

  private static void makeCalls(
      Communicator comm, Buffer one, Buffer two, Buffer other, long[] counts, int root) {
    comm.barrier();
    comm.allReduce(two, ReduceOp.SUM);
    comm.allReduce(one, ReduceOp.AVG);
    comm.broadcast(two, root);
    comm.allGather(one, two);
    comm.reduceScatterV(two, counts, one, ReduceOp.MAX);
    comm.allToAllV(two, counts, other, counts);
  }
}
