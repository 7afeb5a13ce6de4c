package io.jccl.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.jccl.Collective;
import io.jccl.Communicator;
import io.jccl.cli.tune.Comparison;
import io.jccl.cli.tune.Regret;
import io.jccl.cli.tune.Tuner;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code jccl tune}. */
@Command(
    name = "tune",
    description = "Measure the links of a job, and write a profile for JCCL_TUNING_FILE.",
    sortOptions = false,
    abbreviateSynopsis = true)
final class TuneCommand extends RankCommand {
  private static final long LARGEST = 1L << 30;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Where rank 0 writes the profile. Default: ${DEFAULT-VALUE}.")
  Path output = Path.of("jccl.tuning");

  @Option(
      names = "--seconds",
      paramLabel = "S",
      description = "About how long to measure, after a warm-up that is no longer. Default: 30.")
  double seconds = 30;

  @Option(
      names = {"-e", "--maxbytes"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "The largest call. Default: 64M.")
  long largest = 64 << 20;

  @Option(
      names = "--regret",
      paramLabel = "OP",
      description = "Write nothing, but race the automatic choice against each forced algorithm.")
  @Nullable String regret;

  @Override
  void check(int size) {
    require(size >= 2, "Tuning needs at least 2 ranks, to have a link to time.");
    require(seconds > 0 && Double.isFinite(seconds), "--seconds must be a positive number.");
    require(largest >= 8 && largest <= LARGEST, "-e must be from 8 to 1G.");
    if (regret != null) {
      var _ = collectiveOf(regret);
    } else if (ranks != null) {
      requireWritable();
    }
  }

  @Override
  void runAs(Communicator comm, PrintWriter out) throws IOException {
    check(comm.size());
    try (var track = new Comparison(comm, largest)) {
      if (regret != null) {
        new Regret(comm, track, collectiveOf(regret), out).run(seconds);
        return;
      }
      if (comm.rank() == 0) {
        requireWritable();
      }
      String profile = new Tuner(comm, track, seconds, out).run().format();
      if (comm.rank() == 0) {
        replaceOutput(profile);
        out.println("export JCCL_TUNING_FILE=" + output.toAbsolutePath());
        out.flush();
      }
    }
  }

  private void requireWritable() {
    Path directory = output.toAbsolutePath().getParent();
    require(
        directory != null && Files.isDirectory(directory) && Files.isWritable(directory),
        "Cannot write " + output + ": its directory is missing or read-only.");
    require(
        Files.notExists(output) || Files.isRegularFile(output),
        "Cannot write " + output + ": it is not a regular file.");
  }

  /** An earlier profile stays whole until the new one is. */
  private void replaceOutput(String profile) throws IOException {
    Path draft = Path.of(output + "." + ProcessHandle.current().pid());
    try {
      Files.move(Files.writeString(draft, profile), output, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static Collective collectiveOf(String name) {
    List<String> names =
        Comparison.COLLECTIVES.stream().map(c -> c.toString().toLowerCase(Locale.ROOT)).toList();
    int index = names.indexOf(name.toLowerCase(Locale.ROOT));
    require(index >= 0, "--regret takes one of " + names + ", not '" + name + "'.");
    return Comparison.COLLECTIVES.get(index);
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalArgumentException(complaint);
    }
  }
}
