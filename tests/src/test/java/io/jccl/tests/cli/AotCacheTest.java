package io.jccl.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command.Outcome;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The AOT cache of {@code jccl run}, on an installation that the test may change. */
class AotCacheTest {
  private static final String FROM_CACHE = "io.jccl.Communicator source: shared objects file";

  @TempDir Path directory;
  private final List<String> classPath = new ArrayList<>();
  private Path runtimeJar;
  private Path program;

  @BeforeEach
  void install() throws IOException {
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      classPath.add(entry.contains("/ccl-") ? jarOf(Path.of(entry)).toString() : entry);
    }
    program =
        Files.writeString(
            directory.resolve("Sum.java"),
            """
            void main() {
              try (var comm = io.jccl.Communicator.connect()) {
                int[] sum = {20 + comm.size()};
                comm.allReduce(io.jccl.Buffer.of(sum), io.jccl.ReduceOp.SUM);
                IO.println("sum " + sum[0]);
              }
            }
            """);
  }

  @Test
  void isMadeOnceAndAgainForNewJars() throws Exception {
    assertThat(run()).contains(FROM_CACHE);
    Path first = caches().getFirst();
    FileTime made = Files.getLastModifiedTime(first);

    assertThat(run()).contains(FROM_CACHE);
    assertThat(run("--no-aot-cache")).doesNotContain(FROM_CACHE);
    assertThat(run("-J-Xshare:off")).doesNotContain(FROM_CACHE);
    assertThat(run("-J-XX:-UseCompressedOops")).doesNotContain(FROM_CACHE);
    assertThat(Files.getLastModifiedTime(first)).isEqualTo(made);

    Files.setLastModifiedTime(runtimeJar, FileTime.fromMillis(0));
    assertThat(run()).contains(FROM_CACHE);
    assertThat(caches()).hasSize(1).doesNotContain(first);

    Path second = caches().getFirst();
    Files.delete(second);
    Files.writeString(second, "damaged");
    assertThat(run()).doesNotContain(FROM_CACHE);
  }

  @Test
  void ranksDoWithoutOneIfItCannotBeWritten() throws Exception {
    Files.createFile(directory.resolve("cache"));
    assertThat(run()).contains("io.jccl.Communicator source").doesNotContain(FROM_CACHE);
  }

  /** Runs a job, checks that its output is the program's alone, and returns what a rank loaded. */
  private String run(String... options) throws Exception {
    Path log = directory.resolve("classes.log");
    List<Object> arguments = new ArrayList<>(List.of("run", "-n", 1));
    arguments.addAll(List.of(options));
    arguments.addAll(List.of("-J-Xlog:class+load:file=" + log, program));
    Outcome outcome =
        Command.jcclFrom(String.join(File.pathSeparator, classPath), arguments.toArray())
            .environment("XDG_CACHE_HOME", directory.resolve("cache"))
            .run();
    assertThat(outcome.lines()).containsExactly("sum 21");
    assertThat(outcome.err()).isEmpty();
    return Files.readAllLines(log).stream()
        .filter(line -> line.contains(" io.jccl.Communicator source"))
        .findFirst()
        .orElseThrow();
  }

  private List<Path> caches() throws IOException {
    try (Stream<Path> files = Files.walk(directory.resolve("cache"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }

  private Path jarOf(Path module) throws IOException {
    Path jar = directory.resolve(classPath.size() + ".jar");
    if (Files.isDirectory(module)) {
      RunTest.tool("jar", "-cf", jar.toString(), "-C", module.toString(), ".");
    } else {
      Files.copy(module, jar);
    }
    if (module.toString().contains("ccl-runtime")) {
      runtimeJar = jar;
    }
    return jar;
  }
}
