package io.jccl.cli;

import io.jccl.Communicator;
import io.jccl.cli.perf.Benchmark;
import io.jccl.cli.perf.Report;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl perf}. */
@Command(
    name = "perf",
    description = "Time a collective and check its results, as nccl-tests does.",
    sortOptions = false,
    abbreviateSynopsis = true)
final class PerfCommand extends RankCommand {
  @Mixin SweepOptions options = new SweepOptions();

  @Option(names = "--csv", description = "Print comma-separated values instead of a table.")
  boolean csv;

  @Option(names = "--nccl-columns", description = "Leave the algorithm out of the table.")
  boolean ncclColumns;

  @Override
  void check(int size) {
    var _ = options.sweep(size);
  }

  @Override
  void runAs(Communicator comm, PrintWriter out) {
    new Benchmark(comm, options.sweep(comm.size()))
        .run(csv ? Report.csv(out) : Report.table(out, !ncclColumns));
  }
}
