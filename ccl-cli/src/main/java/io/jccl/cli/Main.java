package io.jccl.cli;

import io.jccl.JcclException;
import io.jccl.cli.explain.ExplainCommand;
import io.jccl.cli.info.InfoCommand;
import io.jccl.cli.report.ReportCommand;
import io.jccl.cli.topo.TopoCommand;
import io.jccl.runtime.info.Facility;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The jccl command. A subcommand reports a user's mistake by throwing IllegalArgumentException, and
 * trouble on the machine by throwing JcclException or an I/O exception; each becomes one message.
 */
@Command(
    name = "jccl",
    description = "Collective communications for Java.",
    versionProvider = Main.Version.class,
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      RunCommand.class,
      ExecCommand.class,
      PerfCommand.class,
      ExplainCommand.class,
      TopoCommand.class,
      TuneCommand.class,
      InfoCommand.class,
      ReportCommand.class,
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show JCCL's version.")
  boolean version;

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"JCCL " + Facility.version()};
    }
  }

  private Main() {}

  /** Runs the command and exits with its status. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  /** Returns the command, ready to execute. Tests redirect its output first. */
  public static CommandLine commandLine() {
    CommandLine jccl =
        new CommandLine(new Main())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((mistake, _) -> reportUsage(mistake))
            .setExecutionExceptionHandler((failure, command, _) -> report(failure, command));
    // What follows the program belongs to the program.
    Objects.requireNonNull(jccl.getSubcommands().get("run")).setStopAtPositional(true);
    Objects.requireNonNull(jccl.getSubcommands().get("exec")).setStopAtPositional(true);
    Objects.requireNonNull(jccl.getSubcommands().get("explain"))
        .registerConverter(Long.class, new ByteSize());
    return jccl;
  }

  private static int reportUsage(ParameterException mistake) {
    CommandLine command = mistake.getCommandLine();
    PrintWriter err = command.getErr();
    if (command.getParseResult().originalArgs().isEmpty()) {
      command.usage(err);
      return ExitCode.USAGE;
    }
    err.println("jccl: " + mistake.getMessage());
    UnmatchedArgumentException.printSuggestions(mistake, err);
    err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return ExitCode.USAGE;
  }

  private static int report(Exception failure, CommandLine command) throws Exception {
    String message =
        switch (failure) {
          case IllegalArgumentException _, JcclException _ -> failure.getMessage();
          case IOException _ -> failure.toString();
          case UncheckedIOException io -> String.valueOf(io.getCause());
          default -> throw failure; // A bug of ours, which deserves its stack trace.
        };
    command.getErr().println("jccl: " + message);
    return failure instanceof IllegalArgumentException ? ExitCode.USAGE : ExitCode.SOFTWARE;
  }
}
