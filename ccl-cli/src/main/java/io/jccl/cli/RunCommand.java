package io.jccl.cli;

import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.Program;
import io.jccl.cli.launch.Workspace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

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

  @Option(
      names = "--no-aot-cache",
      description = "Neither make nor use a cache that speeds up the ranks' start.")
  boolean noAotCache;

  @Option(
      names = {"-cp", "--class-path"},
      paramLabel = "PATH",
      description = "The program's class path. Default: CLASSPATH, or the current directory.")
  String classPath = System.getenv().getOrDefault("CLASSPATH", ".");

  @Parameters(index = "0", paramLabel = "PROGRAM", description = "A class, a jar or a .java file.")
  String program = "";

  @Parameters(index = "1..*", paramLabel = "ARGS", description = "The program's arguments.")
  List<String> arguments = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Job job = launch.job(ranks).keepGoing(keepGoing).maxRestarts(maxRestarts).tagOutput(tagOutput);
    try (Workspace workspace = Workspace.create()) {
      Program resolved = Program.resolve(program, classPath, workspace);
      return job.run(launch.jvm().command(resolved, arguments, !noAotCache));
    }
  }
}
