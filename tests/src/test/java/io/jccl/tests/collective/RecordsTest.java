package io.jccl.tests.collective;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.algorithms.plan.Plans;
import io.jccl.tests.job.ThreadJob;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records, strided data and operators that are not built in. */
class RecordsTest {
  private static final int JUNK = 0x5A5A5A5A;

  /** The map x -> ax + b and a checksum, each followed by padding. */
  private static final DataType AFFINE =
      DataType.of(sequenceLayout(3, structLayout(JAVA_INT, paddingLayout(4))));

  private static final ReduceOp COMPOSE =
      ReduceOp.ordered(
          "compose",
          DataType.of(sequenceLayout(3, JAVA_INT)),
          (left, right, count) -> {
            for (long i = 0; i < 3L * count; i += 3) {
              int a = right.getAtIndex(JAVA_INT, i);
              int b = a * left.getAtIndex(JAVA_INT, i + 1) + right.getAtIndex(JAVA_INT, i + 1);
              left.setAtIndex(JAVA_INT, i, a * left.getAtIndex(JAVA_INT, i));
              left.setAtIndex(JAVA_INT, i + 1, b);
              left.setAtIndex(JAVA_INT, i + 2, 31 * left.getAtIndex(JAVA_INT, i + 2) + a);
            }
          });

  @ParameterizedTest
  @ValueSource(strings = {"a", "aa", "abc", "ababa"})
  void anOrderedOperatorIsAppliedInRankOrder(String layout) {
    try (ThreadJob job = ThreadJob.of(layout, config -> config.bufferMegabytes(1))) {
      job.run(
          comm -> {
            for (int count : new int[] {0, 1, 7, 30_011}) {
              foldInOrder(comm, count);
            }
          });
    }
  }

  @Test
  void everyAlgorithmSumsPaddedRecordsWithEitherKindOfOperator() {
    DataType dense = DataType.of(sequenceLayout(3, JAVA_INT));
    ReduceOp add =
        ReduceOp.commutative(
            "add",
            AFFINE,
            (left, right, count) -> {
              for (long i = 0; i < 6L * count; i += 2) {
                left.setAtIndex(
                    JAVA_INT, i, left.getAtIndex(JAVA_INT, i) + right.getAtIndex(JAVA_INT, i));
              }
            });
    try (ThreadJob job = ThreadJob.of("aabbb")) {
      job.run(
          comm -> {
            int[] sums = new int[3 * 9001];
            IntStream.range(0, 5)
                .mapToObj(rank -> maps(rank, 9001))
                .forEach(maps -> Arrays.setAll(sums, i -> sums[i] + maps[i]));
            for (String name : Plans.namesServing(Collective.ALL_REDUCE)) {
              Collectives view = comm.with(Options.builder().algorithm(name).build());
              int[] padded = pad(maps(comm.rank(), 9001));
              Buffer shared = comm.allocate(dense, 9001);
              view.allReduce(affine(padded), shared, add);
              view.allReduce(affine(padded), ReduceOp.SUM);
              assertThat(shared.segment().toArray(JAVA_INT)).as(name).isEqualTo(sums);
              assertThat(padded).as(name).isEqualTo(pad(sums));
            }
          });
    }
  }

  @Test
  void columnsOfAMatrixMatchPlainBuffersAndEachOther() {
    DataType column = DataType.of(structLayout(JAVA_DOUBLE, paddingLayout(2 * 8)));
    try (ThreadJob job = ThreadJob.of("ab")) {
      job.run(
          comm -> {
            double[] matrix = {1, 2, 3, 4, 5, 6};
            Buffer[] columns = new Buffer[3];
            Arrays.setAll(
                columns, j -> Buffer.of(MemorySegment.ofArray(matrix).asSlice(8L * j), column));
            double[] own = new double[1];
            comm.scatter(columns[2], Buffer.of(own), 0);
            assertThat(own).containsExactly(3 + 3 * comm.rank());

            own[0] *= 10;
            comm.allGather(Buffer.of(own), columns[1]);
            comm.sendReceive(columns[1], 1 - comm.rank(), columns[2], 1 - comm.rank(), 0);
            comm.allReduce(columns[2], columns[0], ReduceOp.SUM);
            assertThat(matrix).containsExactly(60, 30, 30, 120, 60, 60);
          });
    }
  }

  @Test
  void extremesComeWithTheirLowestLocation() {
    DataType pair = DataType.of(structLayout(JAVA_DOUBLE, JAVA_INT, paddingLayout(4)));
    double[][] values = {{2, 5, 1}, {1, 5, Double.NaN}, {1, 4, 0}};
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          comm -> {
            Buffer in = comm.allocate(pair, 3);
            Buffer out = comm.allocate(pair, 3);
            for (int i = 0; i < 3; i++) {
              in.segment().set(JAVA_DOUBLE, 16L * i, values[comm.rank()][i]);
              in.segment().set(JAVA_INT, 16L * i + 8, 9 - comm.rank());
            }
            comm.allReduce(in, out, ReduceOp.MIN_WITH_LOCATION);
            assertThat(pairs(out)).containsExactly("1.0 at 7", "4.0 at 7", "NaN at 8");
            comm.allReduce(in, out, ReduceOp.MAX_WITH_LOCATION);
            assertThat(pairs(out)).containsExactly("2.0 at 9", "5.0 at 8", "NaN at 8");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> comm.allReduce(in, ReduceOp.BITWISE_OR))
                .withMessageContaining("is for integers");
          });
    }
  }

  @Test
  void differentRecordsAreAMismatchAndAnOperatorThatThrowsFailsAll() {
    DataType[] types = {
      DataType.of(structLayout(JAVA_LONG, JAVA_DOUBLE)),
      DataType.of(structLayout(JAVA_DOUBLE, JAVA_LONG))
    };
    try (ThreadJob job = ThreadJob.of("aa")) {
      assertThat(
              job.attempt(
                  comm ->
                      comm.allToAll(
                          comm.allocate(types[comm.rank()], 2),
                          comm.allocate(types[comm.rank()], 2))))
          .hasOnlyElementsOfType(MismatchException.class);
    }
    ReduceOp broken =
        ReduceOp.commutative(
            "broken",
            DataType.INT32,
            (_, _, _) -> {
              throw new ArithmeticException("no good");
            });
    try (ThreadJob job = ThreadJob.of("aa")) {
      assertThat(job.attempt(comm -> comm.allReduce(Buffer.of(new int[9]), broken)))
          .hasOnlyElementsOfType(RankFailedException.class)
          .allMatch(failure -> failure.getMessage().contains("no good"));
    }
  }

  @Test
  void aLayoutThatCannotTravelIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> DataType.of(ADDRESS));
    assertThatIllegalArgumentException().isThrownBy(() -> DataType.of(paddingLayout(8)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DataType.of(sequenceLayout(1L << 40, JAVA_BYTE)))
        .withMessageContaining("4096");
    assertThatIllegalArgumentException().isThrownBy(() -> affine(new int[4]));
  }

  private static void foldInOrder(Communicator comm, int count) {
    int size = comm.size();
    int[] in = pad(maps(comm.rank(), count * size));
    int[] out = pad(new int[3 * count * size]);
    int[] whole = pad(composed(size, count * size));
    comm.allReduce(affine(in), affine(out), COMPOSE);
    assertThat(out).isEqualTo(whole);
    comm.async().scan(affine(in), affine(out), COMPOSE).await();
    assertThat(out).isEqualTo(pad(composed(comm.rank() + 1, count * size)));
    comm.reduce(affine(in), affine(out), COMPOSE, size - 1);
    assertThat(comm.rank() < size - 1 || Arrays.equals(out, whole)).isTrue();

    Buffer own = affine(in).slice((long) comm.rank() * count, count);
    comm.reduceScatter(affine(in), own, COMPOSE);
    long[] counts = new long[size];
    Arrays.fill(counts, count);
    comm.allGatherV(own, affine(in), counts);
    assertThat(in).isEqualTo(whole);
  }

  private static int[] composed(int ranks, int count) {
    int[] left = maps(0, count);
    for (int rank = 1; rank < ranks; rank++) {
      int[] right = maps(rank, count);
      for (int i = 0; i < left.length; i += 3) {
        left[i] *= right[i];
        left[i + 1] = right[i] * left[i + 1] + right[i + 1];
        left[i + 2] = 31 * left[i + 2] + right[i];
      }
    }
    return left;
  }

  private static int[] maps(int rank, int count) {
    return new Random(rank).ints(3L * count).toArray();
  }

  private static int[] pad(int[] values) {
    return IntStream.range(0, 2 * values.length)
        .map(i -> i % 2 == 0 ? values[i / 2] : JUNK)
        .toArray();
  }

  private static Buffer affine(int[] padded) {
    return Buffer.of(MemorySegment.ofArray(padded), AFFINE);
  }

  private static String[] pairs(Buffer buffer) {
    MemorySegment memory = buffer.segment();
    return IntStream.range(0, 3)
        .mapToObj(
            i -> memory.get(JAVA_DOUBLE, 16L * i) + " at " + memory.get(JAVA_INT, 16L * i + 8))
        .toArray(String[]::new);
  }
}
