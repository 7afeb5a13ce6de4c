package io.jccl.cli;

import io.jccl.cli.launch.Exec;
import io.jccl.cli.launch.Workspace;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code jccl exec}. */
@Command(
    name = "exec",
    description = "Become one rank of a program, under mpiexec, srun or torchrun.",
    sortOptions = false,
    sortSynopsis = false)
final class ExecCommand implements Callable<Integer> {
  @Mixin JvmOptions options = new JvmOptions();

  @Mixin ProgramOptions program = new ProgramOptions();

  @Override
  public Integer call() throws IOException {
    throw Exec.replaceThisProcess(
        program.command(options.jvm(), () -> Workspace.untilExit().newDirectory("classes")));
  }
}
