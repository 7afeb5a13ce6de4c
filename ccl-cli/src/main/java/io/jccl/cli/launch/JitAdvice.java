package io.jccl.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * Reads the advice that shortens a rank's warm-up. It is a file so that any launcher can use it.
 */
final class JitAdvice {
  static final String FILE = "jit-advice.txt";

  private JitAdvice() {}

  /** Returns the advice as options, since the JVM cannot read a file inside a jar. */
  static List<String> options() {
    try (InputStream in = requireNonNull(JitAdvice.class.getResourceAsStream(FILE), FILE)) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .map(line -> "-XX:CompileCommand=" + line)
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
