package io.jccl.cli.launch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The JVM passes over advice that is malformed or out of date, so nothing else would fail. */
class JitAdviceTest {
  @TempDir Path directory;

  @Test
  void namesOnlyMethodsThatExist() throws ClassNotFoundException {
    List<String[]> named =
        JitAdvice.options().stream()
            .filter(option -> option.contains("::") && !option.contains("*"))
            .map(option -> option.split(",")[1].split("::"))
            .toList();

    assertThat(named).isNotEmpty();
    for (String[] name : named) {
      assertThat(Class.forName(name[0], false, getClass().getClassLoader()).getDeclaredMethods())
          .extracting(Method::getName)
          .as(name[0])
          .contains(name[1]);
    }
  }

  @Test
  void theJvmTakesItWithoutAWordAsOptionsAndAsAFile() throws Exception {
    Path file = directory.resolve(JitAdvice.FILE);
    try (InputStream in = JitAdvice.class.getResourceAsStream(JitAdvice.FILE)) {
      Files.copy(in, file);
    }
    String version = versionWith(List.of());

    assertThat(versionWith(JitAdvice.options())).isEqualTo(version);
    assertThat(versionWith(List.of("-XX:CompileCommandFile=" + file))).isEqualTo(version);
    assertThat(versionWith(List.of("-XX:CompileCommand=dontinlin,a.B::c"))).isNotEqualTo(version);
  }

  private String versionWith(List<String> options) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    command.add("--version");
    Path output = directory.resolve("output");
    Process java =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(java.waitFor(30, SECONDS)).isTrue();
    } finally {
      java.destroyForcibly();
    }
    return Files.readString(output);
  }
}
