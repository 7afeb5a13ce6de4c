package io.jccl.tests.message;

import static io.jccl.tests.cli.Command.quickRun;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples of messages and windows, each of which checks itself. */
class ExamplesTest {
  @ParameterizedTest
  @CsvSource({
    "PingPong, 1000 strokes",
    "MeanAndDeviation, 4500 samples",
    "ImageServer, all 15 edits",
    "RandomWalk, where they do"
  })
  @Tag("full")
  void onThreeRanks(String name, String words) throws Exception {
    assertThat(job(name, 3).run().lines()).isNotEmpty().allMatch(line -> line.contains(words));
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5, 8})
  void onOtherCounts(int ranks) throws Exception {
    for (String name :
        "PingPong MeanAndDeviation ImageServer RandomWalk MixtureOfExperts GameOfLife".split(" ")) {
      assertThat(job(name, ranks).run().lines()).isNotEmpty();
    }
  }

  private static Command job(String name, int ranks) {
    return quickRun("-n", ranks, "--nodes", Math.min(2, ranks), "examples/" + name + ".java")
        .environment("UCX_NET_DEVICES", "lo");
  }
}
