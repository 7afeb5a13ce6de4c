package io.jccl.tests.train;

import static io.jccl.tests.cli.Command.quickRun;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.MismatchException;
import io.jccl.ReduceOp;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ThreadJob;
import io.jccl.train.Elastic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The loop that outlives its workers, and the launcher that replaces them. */
class ElasticTest {
  @Test
  void theExampleLosesEveryOriginalRankAndNoSample() throws Exception {
    Command.Outcome outcome =
        quickRun("-n", 3, "--max-restarts", 4, "examples/ElasticTraining.java").run();
    assertThat(outcome.lines())
        .filteredOn(
            line -> line.endsWith("of 3 has the same weights, and each sample counted once"))
        .hasSize(3);
    assertThat(outcome.err()).contains("rank 0", "restart 3 of 4").doesNotContain("restart 4");
  }

  @Test
  void belowTheLeastNumberOfRanksTheLoopWaitsForAJoiner() throws Exception {
    assertThat(run("-n", 2, "--max-restarts", 1, Counter.class.getName(), 60).run().lines())
        .containsExactly("20 steps of 2 ranks", "20 steps of 2 ranks");
  }

  @Test
  void withNoJoinerItGivesUpInTime() throws Exception {
    Command.Outcome outcome = run("-n", 2, "--keep-going", Counter.class.getName(), 1).run();
    assertThat(outcome.status()).isNotZero();
    assertThat(outcome.err()).contains("waited 1 s with 1 of the 2 ranks");
  }

  @Test
  void theLauncherStopsRestartingAtItsLimit() throws Exception {
    Command.Outcome outcome = run("-n", 1, "--max-restarts", 2, Doomed.class.getName()).run();
    assertThat(outcome.status()).isEqualTo(3);
    assertThat(outcome.out().lines()).hasSize(3);
  }

  @Test
  void whenAllRanksHaveDiedTheJobStartsAnew(@TempDir Path directory) throws Exception {
    Command.Outcome outcome =
        run("-n", 2, "--max-restarts", 2, Relapse.class.getName(), directory).run();
    assertThat(outcome.lines()).containsExactly("2 ranks", "2 ranks");
    assertThat(outcome.err()).contains("all are started again");
  }

  @Test
  void anExceptionOfTheProgramsOwnLeavesTheOthersToGoOn() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      List<Throwable> failures =
          job.attempt(
              first -> {
                int[] state = {first.rank() + 5, 0};
                try (Elastic elastic = Elastic.builder().state(Buffer.of(state)).takeOver(first)) {
                  elastic.run(
                      comm -> {
                        for (; state[0] < 10; elastic.commit()) {
                          state[0]++;
                          if (first.rank() == 0 && state[0] == 8) {
                            throw new ArithmeticException("no good");
                          }
                          state[1] += ranksOf(comm);
                        }
                      });
                  assertThat(state).containsExactly(10, 2 * 3 + 3 * 2);
                }
              });
      assertThat(failures.getFirst()).hasMessage("no good");
      ThreadJob.rethrow(failures.subList(1, 3));
    }
  }

  @Test
  void aFailureThatWouldComeAgainIsThrown() {
    try (ThreadJob job = ThreadJob.of("ab")) {
      assertThat(
              job.attempt(
                  first -> {
                    try (Elastic elastic = Elastic.builder().takeOver(first)) {
                      elastic.run(
                          comm ->
                              comm.allReduce(Buffer.of(new int[1 + comm.rank()]), ReduceOp.SUM));
                    }
                  }))
          .hasOnlyElementsOfType(JcclException.class)
          .hasAtLeastOneElementOfType(MismatchException.class);
    }
  }

  private static Command run(Object... arguments) {
    Stream<String> start = Stream.of("-cp", System.getProperty("java.class.path"));
    return quickRun(Stream.concat(start, Stream.of(arguments)).toArray());
  }

  private static int ranksOf(Communicator comm) {
    int[] ranks = {1};
    comm.allReduce(Buffer.of(ranks), ReduceOp.SUM);
    return ranks[0];
  }

  /** Its first rank 0 dies. The argument is how many seconds the other waits. */
  static final class Counter {
    static void main(String[] args) {
      int[] state = {0, 0};
      Duration patience = Duration.ofSeconds(Long.parseLong(args[0]));
      try (Elastic job =
          Elastic.builder().state(Buffer.of(state)).minRanks(2, patience).connect()) {
        boolean isDoomed = job.communicator().rank() == 0;
        job.run(
            comm -> {
              for (; state[0] < 20; job.commit()) {
                if (++state[0] == 7 && isDoomed) {
                  Runtime.getRuntime().halt(9);
                }
                state[1] += ranksOf(comm);
              }
            });
      }
      IO.println(state[0] + " steps of " + state[1] / state[0] + " ranks");
    }
  }

  /** Fails before it connects. */
  static final class Doomed {
    static void main() {
      IO.println("started");
      System.exit(3);
    }
  }

  /** Each rank dies the first time that it has connected. */
  static final class Relapse {
    static void main(String[] args) throws Exception {
      try (Communicator comm = Communicator.connect()) {
        Path mark = Path.of(args[0], "rank" + comm.rank());
        if (!Files.exists(mark)) {
          Files.createFile(mark);
          comm.agree(true);
          Runtime.getRuntime().halt(9);
        }
        IO.println(ranksOf(comm) + " ranks");
      }
    }
  }
}
