package io.jccl.tests.collective;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.algorithms.plan.Plans;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The built-in operators do to each value of a record what they do to a buffer of such values. */
class MixedRecordsTest {
  private static final int COUNT = 700;
  private static final List<ValueLayout> FLOATS_TOO =
      List.of(JAVA_DOUBLE, JAVA_LONG, JAVA_FLOAT, JAVA_INT, JAVA_SHORT, JAVA_BYTE);
  private static final List<ValueLayout> INTEGERS = List.of(JAVA_INT, JAVA_SHORT, JAVA_BYTE);

  @ParameterizedTest
  @ValueSource(strings = {"a", "aab", "aabbb"})
  void underEveryAlgorithmAndOperator(String layout) {
    try (ThreadJob job = ThreadJob.of(layout)) {
      job.run(
          comm -> {
            for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
              Collectives view = comm.with(Options.builder().algorithm(name).build());
              check(comm, FLOATS_TOO, (in, out) -> view.allReduce(in, out, ReduceOp.AVG));
            }
            for (ReduceOp op : ReduceOp.builtIn()) {
              List<ValueLayout> values = op.supports(DataType.FLOAT32) ? FLOATS_TOO : INTEGERS;
              check(comm, values, (in, out) -> comm.reduce(in, out, op, comm.size() - 1));
              check(comm, values, (in, out) -> comm.reduceScatter(in, out.slice(0, COUNT), op));
            }
            check(comm, FLOATS_TOO, (in, out) -> comm.scan(in, out, ReduceOp.SUM));
          });
    }
  }

  private static void check(
      Communicator comm, List<ValueLayout> values, BiConsumer<Buffer, Buffer> call) {
    DataType type =
        DataType.of(
            structLayout(
                structLayout(values.toArray(ValueLayout[]::new)),
                paddingLayout(values == INTEGERS ? 1 : 5)));
    int count = COUNT * comm.size();
    MemorySegment in = Arena.ofAuto().allocate((long) count * type.byteSize(), 8);
    MemorySegment out = Arena.ofAuto().allocate(in.byteSize(), 8);
    MemorySegment expected = Arena.ofAuto().allocate(in.byteSize(), 8);
    var random = new Random(comm.rank());
    long offset = 0;
    for (ValueLayout value : values) {
      Buffer column = Buffer.of(Arena.ofAuto().allocate(value, count), DataType.of(value));
      Buffer result = Buffer.of(Arena.ofAuto().allocate(value, count), DataType.of(value));
      for (long i = 0; i < count; i++) {
        value.arrayElementVarHandle().set(column.segment(), 0L, i, (byte) random.nextInt(-20, 21));
      }
      call.accept(column, result);
      for (long i = 0; i < count; i++) {
        long at = i * type.byteSize() + offset;
        MemorySegment.copy(column.segment(), i * value.byteSize(), in, at, value.byteSize());
        MemorySegment.copy(result.segment(), i * value.byteSize(), expected, at, value.byteSize());
      }
      offset += value.byteSize();
    }
    call.accept(Buffer.of(in, type), Buffer.of(out, type));
    assertThat(out.mismatch(expected)).isEqualTo(-1);
  }
}
