package io.jccl.djl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import ai.djl.engine.Engine;
import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.RunningJob;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** How a job of processes has ended. */
record Run(int status, String out, String err) {
  static Run of(int ranks, String... options) throws IOException {
    return of(new Job(ranks), options);
  }

  static Run of(Job job, String... options) throws IOException {
    Engine.getInstance(); // It unpacks libtorch, once for all ranks.
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "-Dai.djl.offline=true",
                "-cp",
                System.getProperty("java.class.path"),
                Worker.class.getName()));
    command.addAll(List.of(options));
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    // Only tagged lines come whole.
    job.tagOutput(true)
        .redirect(new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
    int status;
    try (RunningJob running = job.start(command)) {
      status = assertTimeoutPreemptively(Duration.ofSeconds(170), running::await, err::toString);
    }
    return new Run(status, untagged(out), untagged(err));
  }

  private static String untagged(ByteArrayOutputStream lines) {
    return lines.toString(UTF_8).replaceAll("(?m)^\\[\\d+] ", "");
  }

  /** Returns the rest of each line that starts with a word. */
  List<String> all(String word) {
    assertThat(status).as(err).isZero();
    return out.lines()
        .filter(line -> line.startsWith(word + " "))
        .map(line -> line.substring(word.length() + 1))
        .toList();
  }

  /** Returns what all ranks have said alike. */
  String agreed(String word) {
    assertThat(all(word).stream().distinct().count()).as("different " + word).isOne();
    return all(word).getFirst();
  }

  double[] weights() {
    return Arrays.stream(agreed("weights").split(" "))
        .mapToDouble(bits -> Float.intBitsToFloat(Integer.parseUnsignedInt(bits, 16)))
        .toArray();
  }
}
