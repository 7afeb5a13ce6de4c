package io.jccl.cli.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Made-up timelines of 4 ranks on 2 hosts: a call every 10 ms, which takes 1 ms once all are in.
 */
class ReportCommandTest {
  private static final String HEADER =
      "[{\"ph\":\"M\",\"name\":\"jccl_trace\",\"pid\":0,\"args\":{\"version\":1}}";
  private static final IntBinaryOperator RANK_3_IS_LATE = (rank, _) -> rank == 3 ? 2000 : 0;

  @TempDir Path directory;

  @Test
  void givesLatenessAndBandwidthBesideTheModels() throws IOException {
    assertThat(report(0, timeline(RANK_3_IS_LATE, _ -> 0)))
        .contains("Rank 3 (b) is the slow one: it entered calls 200 ms later", "20% of the time")
        .containsPattern("3 \\(b\\) +200 ms +100 of 100 +100 ms")
        .containsPattern("allReduce +4 +977 KiB +100 +200 ms +1.00 ms +500 us +1.50 +3.00 +ring")
        .doesNotContain("Clocks");
  }

  @ParameterizedTest
  @ValueSource(ints = {-3_000_000, -2000, 5000})
  void aHostsClockNeitherHidesNorMakesAStraggler(int ahead) throws IOException {
    IntUnaryOperator clock = rank -> rank < 2 ? 0 : ahead;
    assertThat(report(0, timeline(RANK_3_IS_LATE, clock)))
        .contains("Clocks are moved", "Rank 3 (b) is the slow one: it entered calls 200 ms later");
    assertThat(report(0, timeline((_, _) -> 0, clock))).contains("No rank holds the job up.");
  }

  @Test
  void ranksThatAreLateInTurnAreNoStragglers() throws IOException {
    assertThat(report(0, timeline((rank, call) -> call % 4 == rank ? 5000 : 0, _ -> 0)))
        .contains("No rank holds the job up.");
  }

  @Test
  void aTimelineWithoutHostsIdsAndTheModelIsReadToo() throws IOException {
    String old =
        timeline(RANK_3_IS_LATE, rank -> 700 * rank)
            .replaceAll(",\"(host|communicator|ranks|device|modelNanos)\":[^,}]*", "");
    assertThat(report(0, old))
        .contains("Rank 3 is the slow one: it entered calls 200 ms later")
        .containsPattern("1.00 ms +- +1.50 +- +ring");
  }

  @Test
  void deviceCallsGetNoTimeOfTheirOwn() throws IOException {
    String onGpus = timeline(RANK_3_IS_LATE, _ -> 0).replace("\"device\":false", "\"device\":true");
    assertThat(report(0, onGpus))
        .containsPattern("allReduce on GPUs .* 200 ms +- +500 us +- +3.00");
  }

  @Test
  void aFileIsReadAsEditorsSaveItAndUpToWhereItIsCut() throws IOException {
    String clean = timeline(RANK_3_IS_LATE, _ -> 0);
    assertThat(report(0, "\uFEFF" + clean.replace("\n", "\r\n\r\n  ").replace(":", " : ")))
        .isEqualTo(report(0, clean));
    var random = new Random(1);
    for (int trial = 0; trial < 20; trial++) {
      assertThat(report(0, clean.substring(0, random.nextInt(2000, clean.length() - 3))))
          .contains("cut short or damaged", "Rank 3 (b) is the slow one");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                           | is not a JCCL timeline
          version = 1                                  | is not a JCCL timeline
          [{"name":"other","args":{}}]                 | is not a JCCL timeline
          [{"name":"jccl_trace","args":{"version":2}}] | of version 2
          """)
  void anotherFileIsRefusedByName(String text, String cause) throws IOException {
    assertThat(report(2, text)).contains("trace.json", cause);
  }

  @Test
  void thePictureHasARowForEachRankAndNeverReplacesTheTimeline() throws Exception {
    String text = timeline(RANK_3_IS_LATE, _ -> 0);
    Path picture = directory.resolve("ranks.svg");
    report(0, text, "--svg", picture.toString());
    var document =
        DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(picture.toFile());
    assertThat(document.getDocumentElement().getTextContent())
        .contains("rank 0 (a)", "Rank 3 (b) is");
    assertThat(report(2, text, "--svg", directory + "/./trace.json")).contains("itself");
    assertThat(directory.resolve("trace.json")).hasContent(text);
    assertThat(report(0, HEADER + "]", "--svg", picture.toString())).contains("calls: 0");
  }

  /**
   * Takes how late each rank is into each call, and how far its clock is ahead, in microseconds.
   */
  private static String timeline(IntBinaryOperator late, IntUnaryOperator ahead) {
    var text = new StringBuilder(HEADER);
    for (int rank = 0; rank < 4; rank++) {
      text.append(
          event("process_name", rank, "\"name\":\"r\",\"host\":\"" + "aabb".charAt(rank) + "\"}"));
      text.append(event("thread_name", rank, "\"name\":\"world\",\"communicator\":0,\"ranks\":4}"));
    }
    for (int call = 0; call < 100; call++) {
      int latest = 0;
      for (int rank = 0; rank < 4; rank++) {
        latest = Math.max(latest, late.applyAsInt(rank, call));
      }
      for (int rank = 0; rank < 4; rank++) {
        int own = late.applyAsInt(rank, call);
        long start = 1_798_000_000_000_000L + 10_000L * call + own + ahead.applyAsInt(rank);
        String rest =
            "\"call\":%s,\"bytes\":1000000,\"algorithm\":\"ring\",\"succeeded\":true,\"device\":false,"
                + "\"modelNanos\":500000},\"ts\":%s.001,\"dur\":%s";
        text.append(event("allReduce", rank, rest.formatted(call, start, latest - own + 1000)));
      }
    }
    return text + "\n]\n";
  }

  private static String event(String name, int rank, String rest) {
    return ",\n{\"name\":\"%s\",\"pid\":%s,\"tid\":2,\"args\":{%s}".formatted(name, rank, rest);
  }

  private String report(int status, String timeline, String... more) throws IOException {
    String[] words = new String[2 + more.length];
    words[0] = "report";
    words[1] = Files.writeString(directory.resolve("trace.json"), timeline).toString();
    System.arraycopy(more, 0, words, 2, more.length);
    var text = new StringWriter();
    var out = new PrintWriter(text, true);
    assertThat(Main.commandLine().setOut(out).setErr(out).execute(words))
        .as("%s", text)
        .isEqualTo(status);
    return text.toString();
  }
}
