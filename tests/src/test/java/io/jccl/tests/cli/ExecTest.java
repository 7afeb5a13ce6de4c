package io.jccl.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExecTest {
  @TempDir Path directory;

  @Test
  void theRankKeepsTheProcessAndItsClassesLastAsLongAsItDoes() throws Exception {
    Path temporary = Files.createDirectory(directory.resolve("temporary"));
    Files.writeString(
        directory.resolve("Program.java"),
        """
        class Late { static int status() { return 3; } }
        public class Program {
          public static void main(String[] args) throws Exception {
            try (var comm = io.jccl.Communicator.connect()) {
              IO.println(ProcessHandle.current().pid());
              IO.println(java.util.List.of(args) + " " + IO.readln() + " " + System.getProperty("p"));
            }
            System.exit(Late.status());
          }
        }
        """);
    String script =
        """
        sh -c 'echo $$; exec "$@"' sh "$@"; status=$?
        until rmdir temporary; do sleep 0.1; done; exit $status
        """;
    List<String> words = new ArrayList<>(List.of("sh", "-c", script, "sh"));
    words.addAll(Command.jccl("exec", "-J-Dp=v", "Program.java", "-n", "a b", "").words());
    Command.Outcome outcome =
        Command.of(words.toArray())
            .in(directory)
            .input("typed\n")
            .environment("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temporary)
            .environment("XDG_CACHE_HOME", directory)
            .environment("JCCL_RANK", 0)
            .environment("JCCL_SIZE", 1)
            .run();
    List<String> lines = outcome.out().lines().toList();
    assertThat(lines).containsExactly(lines.get(0), lines.get(0), "[-n, a b, ] typed v");
    assertThat(outcome.status()).isEqualTo(3);
  }

  @Test
  void aMissingProgramIsAMistake() throws Exception {
    Command.Outcome outcome = Command.jccl("exec", "Absent.java").run();
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).startsWith("jccl: There is no file");
  }
}
