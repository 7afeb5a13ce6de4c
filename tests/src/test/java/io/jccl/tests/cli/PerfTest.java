package io.jccl.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The calls of jccl perf that have no form in place. */
class PerfTest {
  @ParameterizedTest
  @ValueSource(strings = {"sendrecv", "alltoallv"})
  void theyAreCheckedOnTheHost(String operation) throws Exception {
    check(operation + " --np 3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sendrecv", "alltoallv"})
  @Tag("gpu")
  void theyAreCheckedInAGraph(String operation) throws Exception {
    check(operation + " --np 2 -G 2");
  }

  @Test
  void aCommandLineForNcclTestsGivesItsColumns() throws Exception {
    String line =
        "perf allreduce --np 2 -g 1 -t 1 -z 0 -f 1 -b 1.5M -e 3M -n 2 --jit-warmup 0 --nccl-columns";
    assertThat(Command.jccl((Object[]) line.split(" ")).run().lines())
        .filteredOn(row -> !row.startsWith("#"))
        .map(row -> row.strip().split(" +"))
        .map(cells -> cells[0] + " in " + cells.length)
        .containsExactly("1572864 in 13", "2621440 in 13");
  }

  private static void check(String arguments) throws Exception {
    String line = "perf " + arguments + " -n 2 -b 400 -e 200K -f 20 --jit-warmup 0 --csv";
    Command perf = Command.jccl((Object[]) line.split(" "));
    List<String> rows = perf.environment("JCCL_CUDA_MODE", "kernel").run().lines();
    assertThat(rows.subList(1, rows.size()))
        .hasSize(3)
        .allMatch(row -> row.endsWith(",0,N/A,N/A,N/A,N/A,N/A"));
  }
}
