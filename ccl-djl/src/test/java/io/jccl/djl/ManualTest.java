package io.jccl.djl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The code of docs/djl.md. */
class ManualTest {
  @TempDir Path directory;

  @Test
  void theExampleIsAProgramForOneProcessButForTheLinesShown() throws IOException {
    String program = Files.readString(Path.of("../examples/djl/TrainWithDjl.java"));
    compile(program);
    List<String> diff = block("diff").lines().toList();
    assertThat(diff).filteredOn(line -> line.startsWith("+")).hasSizeBetween(1, 5);
    String removed = "";
    for (String line : diff) {
      String text = line.substring(1) + "\n";
      if (line.startsWith("+")) {
        assertThat(program).contains(text);
        program = program.replace(text, removed);
      }
      removed = line.startsWith("-") ? text : "";
    }
    assertThat(program).doesNotContain("jccl");
    compile(program);
  }

  @Test
  void theBuildersCodeCompiles() throws IOException {
    compile(
        """
        import ai.djl.training.*;
        import ai.djl.training.dataset.Dataset;
        import io.jccl.djl.*;
        import io.jccl.train.*;
        ai.djl.Model model;
        ai.djl.ndarray.types.Shape shape;
        TrainingConfig config;
        Dataset train;
        Dataset test;
        int epochs;
        void main() throws Exception {
        %s
        }
        """
            .formatted(block("java")));
  }

  private static String block(String language) throws IOException {
    return Files.readString(Path.of("../docs/djl.md"))
        .split("```" + language + "\n")[1]
        .split("```")[0];
  }

  private void compile(String program) throws IOException {
    String source = Files.writeString(directory.resolve("Program.java"), program).toString();
    var complaints = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, complaints, "-cp", System.getProperty("java.class.path"), source);
    assertThat(status).as(complaints.toString(UTF_8)).isZero();
  }
}
