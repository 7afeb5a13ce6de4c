package io.jccl.cli;

import io.jccl.cli.launch.Jvm;
import io.jccl.cli.launch.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A user's program on the command line. */
final class ProgramOptions {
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

  /** Returns a rank's command line. */
  List<String> command(Jvm jvm, Program.Output classes) throws IOException {
    return jvm.command(Program.resolve(program, classPath, classes), arguments, !noAotCache);
  }
}
