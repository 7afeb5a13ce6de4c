package io.jccl.tests.contract;

import static io.jccl.ReduceOp.MAX;
import static io.jccl.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.MismatchException;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.ThreadJob.Action;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When the last rank makes another call than the rest, all ranks learn of it, and how. */
class MismatchTest {
  @ParameterizedTest
  @CsvSource({"aaa, 409600, 409598", "aab, 0, 1", "abc, 4, 1000000", "aabb, 1000000, 4"})
  void countsDiffer(String layout, int most, int last) {
    expect(
        layout,
        c -> c.allReduce(floats(most), SUM),
        c -> c.allReduce(floats(last), SUM),
        "in call #2, rank ", // Any of those that have come so far.
        "called allReduce(" + most + " x FLOAT32, SUM) but rank " + (layout.length() - 1),
        "called allReduce(" + last + " x FLOAT32, SUM)",
        "the same count.");
  }

  @Test
  void typesOfOneSizeDiffer() {
    expect(
        "aaa",
        c -> c.allReduce(floats(4), SUM),
        c -> c.allReduce(Buffer.of(new int[4]), SUM),
        "4 x INT32",
        "the same type");
  }

  @Test
  void operatorsDiffer() {
    expect("aab", c -> c.allReduce(floats(4), SUM), c -> c.allReduce(floats(4), MAX), "MAX");
  }

  @Test
  void optionsDiffer() {
    Options ring = Options.builder().algorithm("ring").build();
    expect(
        "aaa",
        c -> c.allReduce(floats(4), SUM),
        c -> c.with(ring).allReduce(floats(4), SUM),
        "options differ");
  }

  @Test
  void bothRanksTakeThemselvesForTheRootAndOnlySend() {
    expect("aa", c -> c.broadcast(floats(4), 0), c -> c.broadcast(floats(4), 1), "the same root");
  }

  @Test
  void bothRanksTakeTheOtherForTheRootAndOnlyWait() {
    expect("ab", c -> c.broadcast(floats(4), 1), c -> c.broadcast(floats(4), 0), "the same root");
  }

  @Test
  void collectivesDiffer() {
    expect(
        "aab", Communicator::barrier, c -> c.broadcast(floats(4), 0), "barrier but", "broadcast(");
  }

  @Test
  void commonCountsDiffer() {
    expect(
        "aa",
        c -> c.allGatherV(floats(1), floats(4), new long[] {1, 3}),
        c -> c.allGatherV(floats(1), floats(4), new long[] {3, 1}),
        "the same counts");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, 500_000})
  void thePairsCountsDiffer(int expected) {
    expect(
        "aa",
        c -> c.allToAllV(floats(2), new long[] {0, 2}, floats(0), new long[2]),
        c -> c.allToAllV(floats(0), new long[2], floats(expected), new long[] {expected, 0}),
        "sends 2 elements to rank 1",
        "which expects " + expected);
  }

  @Test
  void oneRankPassesABadArgument() {
    expect(
        "aab",
        c -> c.allReduce(floats(4), SUM),
        c ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> c.allReduce(floats(4), floats(3), SUM)),
        "rank 2 (",
        "passed a bad argument (allReduce: the output has the wrong size");
  }

  @Test
  void aFailureIsPermanentAndIsNotThrownAgainByClose() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            assertThatThrownBy(() -> comm.allReduce(floats(comm.rank()), SUM))
                .isInstanceOf(MismatchException.class);
            assertThatThrownBy(comm::barrier)
                .isInstanceOf(MismatchException.class)
                .hasMessageStartingWith("barrier #2 on communicator \"world\": in call #1");
            assertThatThrownBy(() -> comm.async().barrier()).isInstanceOf(MismatchException.class);
          });
    }
  }

  @Test
  void theCallIsNamedWithThousandsBehindIt() {
    var issued = new CountDownLatch(2);
    IntFunction<Action<Communicator>> waitsForRoot =
        root ->
            comm -> {
              Request first = comm.async().broadcast(floats(1), root);
              try {
                IntStream.range(0, 3000).forEach(_ -> comm.async().barrier());
              } finally {
                issued.countDown();
              }
              issued.await();
              first.await();
            };
    expect("aa", waitsForRoot.apply(1), waitsForRoot.apply(0), "in call #2", "the same root");
  }

  @Test
  void operatorsWhoseNamesHaveOneHashCodeDiffer() {
    Function<String, Action<Communicator>> reduceBy =
        name ->
            comm ->
                comm.allReduce(
                    floats(1), ReduceOp.commutative(name, DataType.FLOAT32, (_, _, _) -> {}));
    expect("aa", reduceBy.apply("Aa"), reduceBy.apply("BB"), "operators or options differ");
  }

  @Test
  void aSelectIsNoSplit() {
    expect("aa", comm -> comm.split(0, 0), comm -> comm.select(0, 1), "split", "select");
  }

  /** A rank that finishes its call early must learn by its close. */
  private static void expect(
      String layout, Action<Communicator> most, Action<Communicator> last, String... phrases) {
    assertThat(
            ThreadJob.of(layout)
                .attempt(
                    comm -> {
                      try (comm) {
                        comm.barrier();
                        (comm.rank() < comm.size() - 1 ? most : last).run(comm);
                      }
                    }))
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(MismatchException.class)
                    .hasMessageContainingAll(phrases));
  }

  private static Buffer floats(int count) {
    return Buffer.of(new float[count]);
  }
}
