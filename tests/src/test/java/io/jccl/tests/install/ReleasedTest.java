package io.jccl.tests.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.jccl.Buffer;
import io.jccl.ReduceOp;
import io.jccl.cli.Main;
import io.jccl.parallel.Dataset;
import io.jccl.parallel.Hdf5File;
import io.jccl.parallel.Region;
import io.jccl.selector.ProfileReader;
import io.jccl.spi.Setting;
import io.jccl.tests.cli.Command;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.NeedsUcx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine.Model.OptionSpec;

/** What a release has written, and the names that it took. Files there are added, never changed. */
class ReleasedTest {
  private static final Path RELEASED = Command.ROOT.resolve("tests/src/test/resources/released");

  /** Each line has a command and its flags, with an equals sign for one that takes a value. */
  @Test
  void itsFlagsAreStillTaken() throws IOException {
    for (String line : linesOf("flags.txt")) {
      List<String> words = List.of(line.split(" "));
      List<String> flags = new ArrayList<>();
      var command = Main.commandLine().getSubcommands().get(words.getFirst());
      for (OptionSpec option : command.getCommandSpec().options()) {
        for (String name : option.names()) {
          flags.add(option.arity().min() > 0 ? name + "=" : name);
        }
      }
      assertThat(flags).as(words.getFirst()).containsAll(words.subList(1, words.size()));
    }
  }

  @Test
  void itsSettingsKeepTheirNamesAndDefaults() throws IOException {
    assertThat(Arrays.stream(Setting.values()))
        .map(
            s ->
                String.join(
                    ",", s.variable(), s.property(), s.hcclTwin().orElse(""), s.defaultValue()))
        .containsAll(linesOf("settings.csv"));
  }

  @Test
  void itsProfileIsReadWhole() throws IOException {
    Map<String, Double> written =
        linesOf("profile-1.tuning").stream()
            .filter(line -> line.startsWith("level"))
            .map(line -> line.split("[ =]+"))
            .collect(Collectors.toMap(words -> words[0], words -> Double.valueOf(words[1])));
    assertThat(ProfileReader.read(RELEASED.resolve("profile-1.tuning")).entries())
        .isNotEmpty()
        .isEqualTo(written);
  }

  @Test
  void itsHdf5FileIsReadWhole() throws Exception {
    NeedsUcx.require(
        Command.of("sh", "-c", "command -v h5dump").run().status() == 0, "hdf5-tools is absent.");
    try (ThreadJob job = ThreadJob.of("ab")) {
      job.run(
          comm -> {
            try (Hdf5File file = Hdf5File.open(comm, RELEASED.resolve("format-1.h5"))) {
              Dataset grid = file.dataset("run/grid");
              double[] values = new double[6];
              grid.read(Region.of(2, 3), Buffer.of(values));
              assertThat(values).containsExactly(1, 2, 3, 4, 5, 6.5);
              assertThat(file.longAttribute("/", "jccl_format")).isOne();
              assertThat(file.longAttribute("run", "step")).isEqualTo(8);
              assertThat(file.doubleAttribute("run/grid", "dt")).isEqualTo(0.25);
              assertThat(file.stringAttribute("/", "title")).isEqualTo("état");
            }
          });
    }
  }

  @Test
  void itsTimelineIsReported() throws Exception {
    assertThat(Command.jccl("report", RELEASED.resolve("timeline-1.json")).run().lines())
        .anyMatch(line -> line.matches("allReduce +1 +16 B +1 .* 53.1 ms .* star"));
    assertThat(Command.jccl("report", RELEASED.resolve("timeline-1-with-hosts.json")).run().lines())
        .anyMatch(line -> line.startsWith("Rank 2 (node-a) is the slow one"));
  }

  /** Other programs read timelines too, so what they find in an old one must be in a new one. */
  @Test
  void aTimelineOfItsVersionHasItsFields(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("now.json");
    try (ThreadJob job = ThreadJob.of("a", config -> config.traceFile(file))) {
      job.run(comm -> comm.allReduce(Buffer.of(new float[4]), ReduceOp.SUM));
    }
    JsonNode old = new ObjectMapper().readTree(RELEASED.resolve("timeline-1.json").toFile());
    JsonNode now = new ObjectMapper().readTree(file.toFile());
    assertThat(now.get(0)).isEqualTo(old.get(0));
    assertThat(fieldsOf(now)).containsAll(fieldsOf(old));
  }

  private static List<String> fieldsOf(JsonNode events) {
    List<String> fields = new ArrayList<>();
    for (JsonNode event : events) {
      String kind = event.get("ph").asText() + " " + event.get("name").asText();
      event.forEachEntry((key, value) -> fields.add(kind + " " + key + " " + value.getNodeType()));
      event
          .get("args")
          .forEachEntry(
              (key, value) -> fields.add(kind + " args." + key + " " + value.getNodeType()));
    }
    return fields;
  }

  private static List<String> linesOf(String file) throws IOException {
    List<String> lines = Files.readAllLines(RELEASED.resolve(file));
    assertThat(lines).isNotEmpty();
    return lines;
  }
}
