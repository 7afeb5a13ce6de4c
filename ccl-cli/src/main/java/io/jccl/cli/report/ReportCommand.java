package io.jccl.cli.report;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code jccl report}. */
@Command(
    name = "report",
    description = "Read a timeline: who was late, in which calls, and the bandwidth reached.",
    sortOptions = false)
public final class ReportCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "What a job wrote to JCCL_TRACE_FILE.")
  Path file = Path.of("");

  @Option(names = "--all", description = "Show every rank and every kind of call.")
  boolean all;

  @Option(names = "--svg", paramLabel = "OUT", description = "Draw the ranks over time.")
  @Nullable Path picture;

  @Spec CommandSpec spec = CommandSpec.create();

  @Override
  public Integer call() throws IOException {
    Summary summary = Summary.of(ClockOffsets.correct(TraceReader.read(file)));
    if (picture != null && Files.exists(picture) && Files.isSameFile(picture, file)) {
      throw new IllegalArgumentException("--svg names the timeline itself. Give another file.");
    }
    PrintWriter out = spec.commandLine().getOut();
    new TextReport(summary, all).print(out);
    out.flush();
    if (picture != null) {
      Files.writeString(picture, TracePicture.of(summary));
    }
    return 0;
  }
}
