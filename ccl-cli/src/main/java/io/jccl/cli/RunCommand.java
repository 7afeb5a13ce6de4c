package io.jccl.cli;

import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.Workspace;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jccl run}. */
@Command(
    name = "run",
    description = "Start the ranks of a program on this machine.",
    sortOptions = false,
    sortSynopsis = false)
final class RunCommand implements Callable<Integer> {
  @Option(
      names = {"-n", "--np"},
      required = true,
      paramLabel = "N",
      description = "The number of ranks.")
  int ranks;

  @Mixin LaunchOptions launch = new LaunchOptions();

  @Option(names = "--keep-going", description = "Let the other ranks go on when one fails.")
  boolean keepGoing;

  @Option(
      names = "--max-restarts",
      paramLabel = "N",
      description = "Start failed ranks again, N times in all, to join the others, which go on.")
  int maxRestarts;

  @Option(names = "--tag-output", description = "Begin each line of output with its rank.")
  boolean tagOutput;

  @Mixin ProgramOptions program = new ProgramOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Job job = launch.job(ranks).keepGoing(keepGoing).maxRestarts(maxRestarts).tagOutput(tagOutput);
    try (Workspace workspace = Workspace.create()) {
      return job.run(program.command(launch.jvm(), () -> workspace.newDirectory("classes")));
    }
  }
}
