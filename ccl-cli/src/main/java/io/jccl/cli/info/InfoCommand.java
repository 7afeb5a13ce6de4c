package io.jccl.cli.info;

import io.jccl.Communicator;
import io.jccl.cli.Main;
import io.jccl.cli.launch.Exec;
import io.jccl.cli.launch.Jvm;
import io.jccl.runtime.info.Facility;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code jccl info}. It probes in a JVM like a rank's, since this one has other flags. */
@Command(
    name = "info",
    description = "Show what works on this machine or, under a launcher, check the whole job.",
    sortOptions = false)
public final class InfoCommand implements Callable<Integer> {
  private static final String AS_RANK = "--as-rank";

  @Option(names = "--this-host", description = "Show this machine, even under a launcher.")
  boolean thisHost;

  @Option(names = "--all", description = "Show every rank of a large job.")
  boolean all;

  @Option(names = AS_RANK, hidden = true)
  boolean asRank;

  @Spec CommandSpec spec = CommandSpec.create();

  @Override
  public Integer call() throws IOException {
    PrintWriter out = spec.commandLine().getOut();
    if (asRank) {
      return !thisHost && Facility.isOneOfSeveralRanks() ? checkJob(out) : showHost(out);
    }
    List<String> arguments = new ArrayList<>(spec.commandLine().getParseResult().originalArgs());
    arguments.add(AS_RANK);
    throw Exec.replaceThisProcess(new Jvm(List.of()).command(Main.class, arguments));
  }

  private static int showHost(PrintWriter out) {
    out.printf("JCCL %s on Java %s%n", Facility.version(), Runtime.version());
    for (Facility facility : Facility.probeAll()) {
      out.printf(
          "%-8s %-4s %s%n", facility.name(), facility.works() ? "yes" : "no", facility.detail());
    }
    return 0;
  }

  /** Only rank 0 fails for a slow link, since a launcher might end it before it has printed. */
  private int checkJob(PrintWriter out) {
    try (Communicator comm = Communicator.connect()) {
      var check = new JobCheck(comm, comm.rank() == 0 ? out : new PrintWriter(Writer.nullWriter()));
      return check.run(all) || comm.rank() > 0 ? 0 : 1;
    }
  }
}
