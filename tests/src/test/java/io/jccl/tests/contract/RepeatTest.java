package io.jccl.tests.contract;

import static io.jccl.DataType.INT32;
import static io.jccl.ReduceOp.MAX;
import static io.jccl.ReduceOp.SUM;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** A call like the one before it takes a shorter way, which must change nothing but its speed. */
class RepeatTest {
  @AutoClose final ThreadJob job = ThreadJob.of("aa");

  @TestFactory
  Stream<DynamicTest> aCallThatDiffersInOneFlawIsRefused() {
    Buffer freed;
    try (Arena arena = Arena.ofShared()) {
      freed = Buffer.of(arena.allocate(JAVA_INT, 2), INT32);
    }
    Buffer confined = Buffer.of(Arena.ofConfined().allocate(JAVA_INT, 2), INT32);
    Buffer readOnly = Buffer.of(MemorySegment.ofArray(new int[2]).asReadOnly(), INT32);
    Buffer three = ints(3);
    return Stream.of(
        refused("the input has been freed", freed, ints(2)),
        refused("the output has been freed", ints(2), freed),
        refused("the input is in an arena that is confined", confined, ints(2)),
        refused("the output is in an arena that is confined", ints(2), confined),
        refused("the output is read-only", ints(2), readOnly),
        refused("the output is read-only", readOnly, readOnly),
        refused("the input's type is FLOAT32", Buffer.of(new float[2]), ints(2)),
        refused("the output's is FLOAT32", ints(2), Buffer.of(new float[2])),
        refused("and must be 3 x", three, ints(2)),
        refused("it is 3 x", ints(2), three),
        refused("overlap", three.slice(0, 2), three.slice(1, 2)),
        refused("the input is null", null, ints(2)),
        refused("the output is null", ints(2), null));
  }

  @Test
  void theOperatorAndTheRootAreThoseOfEachCall() {
    job.run(
        comm -> {
          for (int call = 0; call < 8; call++) {
            int turn = call / 2 % 2;
            int[] reduced = {comm.rank() + 1};
            int[] sent = {comm.rank()};
            comm.allReduce(Buffer.of(reduced), turn == 0 ? SUM : MAX);
            comm.broadcast(Buffer.of(sent), turn);
            assertThat(new int[] {reduced[0], sent[0]}).containsExactly(3 - turn, turn);
          }
        });
  }

  @Test
  void aGatherInPlaceIsNoPrecedentForOneThatIsNot() {
    job.run(
        comm -> {
          for (int call = 0; call < 8; call++) {
            int[] all = new int[2];
            Buffer whole = Buffer.of(all);
            Buffer own = call / 2 % 2 == 0 ? whole.slice(comm.rank(), 1) : ints(1);
            own.segment().set(JAVA_INT, 0, call + comm.rank());
            comm.allGather(own, whole);
            assertThat(all).containsExactly(call, call + 1);
          }
        });
  }

  @Test
  void theCountsOfAVFormAreReadEachTime() {
    job.run(
        comm -> {
          Buffer in = Buffer.of(new int[] {comm.rank() + 1});
          int[] all = new int[2];
          comm.allGatherV(in, Buffer.of(all), new long[] {1, 1}, new long[] {0, 1});
          comm.allGatherV(in, Buffer.of(all), new long[] {1, 1}, new long[] {1, 0});
          assertThat(all).containsExactly(2, 1);
        });
  }

  @Test
  void noArrayIsKeptAlive() {
    job.run(
        comm -> {
          WeakReference<int[]> array = sumTwice(comm);
          System.gc();
          assertThat(array.get()).isNull();
        });
  }

  private static WeakReference<int[]> sumTwice(Communicator comm) {
    int[] array = new int[2];
    comm.allReduce(Buffer.of(array), SUM);
    comm.allReduce(Buffer.of(array), SUM);
    return new WeakReference<>(array);
  }

  private DynamicTest refused(String message, Buffer in, Buffer out) {
    return dynamicTest(
        message,
        () ->
            job.run(
                comm -> {
                  for (boolean inPlace : new boolean[] {false, true}) {
                    int[] sum = {1, 2};
                    Buffer result = Buffer.of(sum);
                    comm.allReduce(inPlace ? result : Buffer.of(sum.clone()), result, SUM);
                    assertThat(sum).containsExactly(2, 4);
                    assertThatIllegalArgumentException()
                        .isThrownBy(() -> comm.allReduce(in, out, SUM))
                        .withMessageContaining(message);
                  }
                }));
  }

  private static Buffer ints(int count) {
    return Buffer.of(new int[count]);
  }
}
