package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.Straggler;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.job.Warnings;
import io.jccl.train.Gradients;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.Query;
import javax.management.QueryExp;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One slow rank among 6, in the report and while the job runs. */
class StragglerTest {
  private static final int STEPS = 25;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"ring, 4", "tree, 0", "gradients, 3"})
  void theReportNamesIt(String way, int slow) throws Exception {
    Path file = directory.resolve("trace.json");
    try (ThreadJob job =
        ThreadJob.of("aaabbb", config -> config.traceFile(file).algorithm(algorithmOf(way)))) {
      job.run(comm -> work(comm, way, slow, STEPS));
    }
    assertNamed(file, slow);
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({"ring", "tree", "gradients"})
  void theReportNamesEachOfSixProcessesInTurn(String way) throws Exception {
    Path file = directory.resolve("trace.json");
    for (int slow = 0; slow < 6; slow++) {
      new ProcessJob("3+3")
          .environment("JCCL_ALGO", algorithmOf(way))
          .environment("JCCL_TRACE_FILE", file)
          .run(0, Rank.class, way, "" + slow);
      assertNamed(file, slow);
    }
  }

  @Test
  void aRunningJobNamesItByEachCommunicatorsNumberAndInJmxAndWarnsOnce() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    var pattern = new ObjectName("io.jccl:type=Rank,*");
    QueryExp namesRank4 = Query.eq(Query.attr("Straggler"), Query.value(4));
    try (var warnings = new Warnings();
        ThreadJob job = ThreadJob.of("aaabbb")) {
      job.run(
          comm -> {
            workUntil(comm, () -> !warnings.messages().isEmpty());
            work(comm, "gradients", 4, 2 * STEPS);
            assertThat(comm.counters().straggler().map(Straggler::rank)).contains(4);
            try (Communicator half = comm.split(comm.rank() / 3, 0).orElseThrow()) {
              assertThat(half.counters().straggler().stream().map(Straggler::rank))
                  .isEqualTo(comm.rank() < 3 ? List.of() : List.of(1));
            }
          });
      assertThat(warnings.messages())
          .singleElement()
          .asString()
          .contains("keeps waiting for rank 4 (");
      assertThat(server.queryNames(pattern, namesRank4)).hasSize(6);
    }
    assertThat(server.queryNames(pattern, namesRank4)).isEmpty();
  }

  private static void workUntil(Communicator comm, BooleanSupplier isDone)
      throws InterruptedException {
    for (int rounds = 0; !comm.agree(isDone.getAsBoolean()); rounds++) {
      assertThat(rounds).isLessThan(60);
      work(comm, "ring", 4, STEPS);
    }
  }

  private static void assertNamed(Path file, int slow) throws Exception {
    assertThat(String.join("\n", Command.jccl("report", file).run().lines()))
        .containsPattern("Rank " + slow + " \\(.*\\) is the slow one")
        .containsPattern("allReduce +6 .*( +[0-9.]+ .?s){3}( +[0-9.]+){2} ");
  }

  private static String algorithmOf(String way) {
    return way.equals("gradients") ? "NA" : "allreduce=" + way;
  }

  private static void work(Communicator comm, String way, int slow, int steps)
      throws InterruptedException {
    long pause = comm.rank() == slow ? 10 : 1;
    if (!way.equals("gradients")) {
      Buffer data = Buffer.of(new float[4096]);
      for (int step = 0; step < steps; step++) {
        Thread.sleep(4 * pause);
        comm.allReduce(data, ReduceOp.SUM);
      }
      return;
    }
    Gradients.Builder layout = Gradients.builder(comm, DataType.FLOAT32).bucketBytes(4096);
    List.of(1024, 1024, 1024, 1024).forEach(layout::add);
    try (Gradients gradients = layout.build()) {
      for (int step = 0; step < steps; step++) {
        gradients.start(1);
        for (int layer = 3; layer >= 0; layer--) {
          Thread.sleep(pause);
          gradients.markReady(layer);
        }
        gradients.finish();
      }
    }
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) throws InterruptedException {
      try (Communicator comm = Communicator.connect()) {
        work(comm, args[0], Integer.parseInt(args[1]), 2 * STEPS);
      }
    }
  }
}
