package io.jccl.tests.cli;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.cli.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A command that a test runs as a real process. */
public final class Command {
  /** The checkout; tests run in their module's directory. */
  public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  public static final String JAVA = Path.of(System.getProperty("java.home"), "bin/java").toString();

  private final ProcessBuilder builder;
  private String input = "";
  private int deadlineSeconds = 170;

  /** How a command ended. */
  public record Outcome(int status, String out, String err) {
    /** Returns the lines of standard output, of a command that must have succeeded. */
    public List<String> lines() {
      assertThat(status).as("the status after%n%s%s", out, err).isZero();
      return out.lines().toList();
    }
  }

  private Command(List<String> start, Object... arguments) {
    List<String> words = new ArrayList<>(start);
    for (Object argument : arguments) {
      words.add(argument.toString());
    }
    builder = new ProcessBuilder(words).directory(ROOT.toFile());
  }

  public static Command of(Object... words) {
    return new Command(List.of(), words);
  }

  /** Returns the jccl command, from the classes under test. */
  public static Command jccl(Object... arguments) {
    return jcclFrom(System.getProperty("java.class.path"), arguments);
  }

  /** Returns the jccl command from a class path, with its caches apart from the user's. */
  static Command jcclFrom(String classPath, Object... arguments) {
    List<String> java =
        List.of(
            JAVA,
            "-XX:TieredStopAtLevel=1",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            classPath,
            Main.class.getName());
    return new Command(java, arguments)
        .environment("XDG_CACHE_HOME", ROOT.resolve("tests/target/cache"));
  }

  /** Returns {@code jccl run} with ranks that start quickly. */
  public static Command quickRun(Object... arguments) {
    Stream<String> start = Stream.of("run", "-J-XX:TieredStopAtLevel=1");
    return jccl(Stream.concat(start, Stream.of(arguments)).toArray());
  }

  public List<String> words() {
    return builder.command();
  }

  public Command environment(String name, Object value) {
    builder.environment().put(name, value.toString());
    return this;
  }

  public Command in(Path directory) {
    builder.directory(directory.toFile());
    return this;
  }

  public Command within(int seconds) {
    deadlineSeconds = seconds;
    return this;
  }

  public Command input(String text) {
    input = text;
    return this;
  }

  /** Undoes a shell's habit of making background jobs ignore SIGINT. */
  public Command withDefaultSignals() {
    builder.command().addAll(0, List.of("env", "--default-signal"));
    return this;
  }

  /** Starts the command with its output on a pipe. The caller ends it. */
  public Process start() throws IOException {
    return builder.redirectErrorStream(true).start();
  }

  public Outcome run() throws IOException, InterruptedException {
    Path in = Files.writeString(Files.createTempFile("jccl-test", ".in"), input);
    Path out = Files.createTempFile("jccl-test", ".out");
    Path err = Files.createTempFile("jccl-test", ".err");
    builder.redirectInput(in.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
    Process process = builder.start();
    try {
      boolean ended = process.waitFor(deadlineSeconds, SECONDS);
      assertThat(ended)
          .as("ended, after%n%s%s", Files.readString(out), Files.readString(err))
          .isTrue();
      return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
    } finally {
      process.destroyForcibly();
      for (Path file : List.of(in, out, err)) {
        Files.delete(file);
      }
    }
  }
}
