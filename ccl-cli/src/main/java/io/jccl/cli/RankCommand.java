package io.jccl.cli;

import io.jccl.Communicator;
import io.jccl.cli.launch.Exec;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that starts ranks which run this same command line. */
abstract class RankCommand implements Callable<Integer> {
  private static final String AS_RANK = "--as-rank";

  @Option(
      names = "--np",
      paramLabel = "N",
      description = "The number of ranks to start. Without it, be one rank of another launcher.")
  @Nullable Integer ranks;

  @Mixin LaunchOptions launch = new LaunchOptions();

  @Option(names = AS_RANK, hidden = true)
  boolean asRank;

  @Spec CommandSpec spec = CommandSpec.create();

  /** Throws for a mistake, which is better reported once than by every rank. */
  abstract void check(int size);

  /** Does one rank's work. The output goes nowhere, except on rank 0. */
  abstract void runAs(Communicator comm, PrintWriter out) throws IOException;

  @Override
  public final Integer call() throws IOException, InterruptedException {
    if (asRank) {
      try (Communicator comm = Communicator.connect()) {
        runAs(
            comm,
            comm.rank() == 0 ? spec.commandLine().getOut() : new PrintWriter(Writer.nullWriter()));
      }
      return 0;
    }
    check(ranks == null ? Integer.MAX_VALUE : ranks);
    List<String> arguments = new ArrayList<>(spec.commandLine().getParseResult().originalArgs());
    arguments.add(arguments.indexOf(spec.name()) + 1, AS_RANK);
    List<String> command = launch.jvm().command(Main.class, arguments);
    if (ranks != null) {
      return launch.job(ranks).run(command);
    }
    launch.requireNoPlacement();
    throw Exec.replaceThisProcess(command);
  }
}
