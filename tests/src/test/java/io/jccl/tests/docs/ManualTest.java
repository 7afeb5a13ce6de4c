package io.jccl.tests.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README and the docs. The code for Spark and DJL is in the tests of their modules. */
class ManualTest {
  private static final String JAVA_BLOCK = "(?s)```java\n(.*?)```";
  private static final String CLASS =
      """
      import static java.lang.foreign.MemoryLayout.*;
      import static java.lang.foreign.ValueLayout.*;
      import module java.base;
      import io.jccl.*;
      import io.jccl.parallel.*;
      import io.jccl.train.*;
      abstract class %s extends io.jccl.tests.docs.Surroundings {
        void run() throws IOException {
      %s
        }
      }
      """;

  @Test
  void itsCodeCompiles(@TempDir Path directory) throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path page :
        pages().stream()
            .filter(page -> !page.endsWith("spark.md") && !page.endsWith("djl.md"))
            .toList()) {
      for (String block : find(JAVA_BLOCK, page)) {
        String name = page.getFileName().toString().replaceAll("\\W", "_") + sources.size();
        Path source = directory.resolve(name + ".java");
        String whole = block.contains("void main(") ? block : CLASS.formatted(name, block);
        sources.add(Files.writeString(source, whole).toString());
      }
    }
    assertThat(sources).hasSizeGreaterThan(10);

    var complaints = new ByteArrayOutputStream();
    String[] arguments =
        Stream.concat(Stream.of("-cp", System.getProperty("java.class.path")), sources.stream())
            .toArray(String[]::new);
    int status = ToolProvider.getSystemJavaCompiler().run(null, null, complaints, arguments);
    assertThat(status).as(complaints.toString(UTF_8)).isZero();
  }

  @Test
  void theReadmesProgramRuns(@TempDir Path directory) throws Exception {
    String program = find(JAVA_BLOCK, Command.ROOT.resolve("README.md")).getFirst();
    Path source = Files.writeString(directory.resolve("Hello.java"), program);
    assertThat(Command.quickRun("-n", 2, source).run().lines())
        .containsExactlyInAnyOrder("rank 0 has [0.5, 1.0]", "rank 1 has [0.5, 1.0]");
  }

  @Test
  void itsLinksLeadToFilesAndHeadings() throws IOException {
    for (Path page : pages()) {
      for (String link : find("]\\((?!https?:)([^) ]+)\\)", page)) {
        String[] parts = link.split("#");
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        assertThat(target).as("%s in %s", link, page).exists();
        if (parts.length > 1) {
          assertThat(find("(?m)^#+ (.*)", target).stream().map(ManualTest::anchorOf))
              .as("%s in %s", link, page)
              .contains(parts[1]);
        }
      }
    }
  }

  private static String anchorOf(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }

  private static List<String> find(String pattern, Path page) throws IOException {
    return Pattern.compile(pattern)
        .matcher(Files.readString(page))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  private static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Command.ROOT.resolve("docs"))) {
      return Stream.concat(Stream.of(Command.ROOT.resolve("README.md")), docs)
          .filter(file -> file.toString().endsWith(".md"))
          .toList();
    }
  }
}
