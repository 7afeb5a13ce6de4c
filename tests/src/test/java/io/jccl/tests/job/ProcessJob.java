package io.jccl.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.jccl.cli.launch.Job;
import io.jccl.cli.launch.Nodes;
import io.jccl.cli.launch.RunningJob;
import io.jccl.tests.cli.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A job whose ranks are processes that run a class of the tests. */
public final class ProcessJob {
  private static final Duration DEADLINE = Duration.ofSeconds(170);

  private final Job job;
  private final List<String> prefix = new ArrayList<>();
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  /** Describes a job with nodes of these sizes, such as "2+1". */
  public ProcessJob(String nodes) {
    int ranks = Arrays.stream(nodes.split("\\+")).mapToInt(Integer::parseInt).sum();
    job =
        new Job(ranks)
            .nodes(Nodes.parse(nodes.contains("+") ? nodes.replace('+', ',') : "1", ranks))
            .keepGoing(true)
            .environment("UCX_NET_DEVICES", "lo")
            .environment("JCCL_EXEC_TIMEOUT", "90")
            .redirect(new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
  }

  public ProcessJob environment(String name, Object value) {
    job.environment(name, value.toString());
    return this;
  }

  /** Sets environment variables, given as in "A=1 B=2". */
  public ProcessJob settings(String assignments) {
    for (String assignment : assignments.split(" ")) {
      String[] nameAndValue = assignment.split("=", 2);
      environment(nameAndValue[0], nameAndValue[1]);
    }
    return this;
  }

  /** Gives only one rank an environment variable. */
  public ProcessJob environment(int rank, String name, String value) {
    String script = "[ $JCCL_RANK != %d ] || export %s=%s; exec \"$@\"";
    prefix.addAll(List.of("sh", "-c", script.formatted(rank, name, value), "rank"));
    return this;
  }

  /** Gives all ranks a limit, such as "-n 256". */
  public ProcessJob ulimit(String limit) {
    prefix.addAll(List.of("sh", "-c", "ulimit " + limit + "; exec \"$@\"", "rank"));
    return this;
  }

  /** Runs the job, which must end with the given status, and returns its lines of output. */
  public List<String> run(int status, Class<?> main, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(java(main, arguments));
    try (RunningJob running = job.start(command)) {
      int ended = assertTimeoutPreemptively(DEADLINE, running::await, this::output);
      assertThat(ended).as(this::output).isEqualTo(status);
    }
    return out.toString(UTF_8).lines().toList();
  }

  /** Returns the command for a JVM that starts quickly, and runs a class of the tests. */
  public static List<String> java(Class<?> main, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Command.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
    command.addAll(List.of(arguments));
    return command;
  }

  /** Returns what the ranks wrote on standard error. */
  public String errors() {
    return err.toString(UTF_8);
  }

  private String output() {
    return out.toString(UTF_8) + errors();
  }
}
