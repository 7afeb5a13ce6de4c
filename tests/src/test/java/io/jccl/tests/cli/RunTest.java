package io.jccl.tests.cli;

import static io.jccl.tests.cli.Command.jccl;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command.Outcome;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code jccl run}, on programs that do not communicate. */
class RunTest {
  @TempDir Path directory;

  @Test
  void passesArgumentsOptionsInputAndOutputThrough() throws Exception {
    Path program =
        write(
            "with space/Echo.java",
            """
            void main(String[] args) {
              String rank = System.getenv("JCCL_RANK");
              System.out.print(rank + List.of(args) + System.getProperty("p") + IO.readln() + "\\n");
              System.err.print("!");
            }
            """);
    Outcome outcome =
        jccl("run", "-n", 2, "-J-Dp=v", program, "-n", "--help", "@file", "a b")
            .input("typed\n")
            .run();
    assertThat(outcome.lines())
        .containsExactlyInAnyOrder(
            "0[-n, --help, @file, a b]vtyped", "1[-n, --help, @file, a b]vnull");
    assertThat(outcome.err()).isEqualTo("!!");
  }

  @Test
  void givesAProgramTheLibraryButNotTheCommandsOwnModules() throws Exception {
    write("Modules.java", "class Modules { static Object all() { return ModuleLayer.boot(); } }");
    Path program =
        write(
            "OtherName.java",
            """
            class Helper {}
            public class Program {
              public static void main(String[] args) {
                IO.println(Modules.all() + ",");
                IO.println(Program.class.getModule().isNativeAccessEnabled());
              }
            }
            """);
    List<String> lines = jccl("run", "-n", 1, program).run().lines();
    assertThat(lines.get(0))
        .contains("io.jccl,", "io.jccl.runtime,", "io.jccl.ucx,")
        .doesNotContain("picocli", "io.jccl.cli", "incubator");
    assertThat(lines.get(1)).isEqualTo("true");
  }

  @Test
  void aProgramThatUsesTheVectorApiGetsItsModuleWithoutANotice() throws Exception {
    write(
        "Lanes.java",
        "class Lanes { static int of() { return jdk.incubator.vector.IntVector.SPECIES_128.length(); } }");
    var outcome =
        jccl("run", "-n", 1, write("Main.java", "void main() { IO.println(Lanes.of()); }")).run();

    assertThat(outcome.lines()).containsExactly("4");
    assertThat(outcome.err()).isEmpty();
  }

  @Test
  void runsAClassAJarAndASourceThatUsesOne() throws Exception {
    Path source =
        write(
            "Hello.java",
            "package p; public class Hello { public void main() { IO.println(42); } }");
    Path user = write("user/User.java", "void main() { new p.Hello().main(); }");
    Path classes = directory.resolve("classes");
    Path jar = directory.resolve("hello.jar");
    tool("javac", "-d", classes.toString(), source.toString());
    tool("jar", "-cfe", jar.toString(), "p.Hello", "-C", classes.toString(), ".");

    assertThat(jccl("run", "-n", 1, "-cp", classes, "p.Hello").run().lines()).containsExactly("42");
    assertThat(jccl("run", "-n", 1, "--tag-output", jar).run().lines()).containsExactly("[0] 42");
    assertThat(jccl("run", "-n", 1, "-cp", directory + "/*", user).run().lines())
        .containsExactly("42");
  }

  @Test
  void showsACompileErrorOnce() throws Exception {
    Outcome outcome = jccl("run", "-n", 3, write("Bad.java", "void main() { absent(); }")).run();
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).containsOnlyOnce("Bad.java:1: error").doesNotContain("\tat ");
  }

  @ParameterizedTest
  @CsvSource({"INT, 130", "TERM, 143", "KILL, 137"})
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void leavesNothingBehindWhenSignalled(String signal, int status) throws Exception {
    Path program =
        write(
            "Hang.java",
            """
            void main() {
              Runnable hang = () -> new Semaphore(0).acquireUninterruptibly();
              Runtime.getRuntime().addShutdownHook(new Thread(hang));
              String place = System.getenv("JCCL_RENDEZVOUS") + "," + System.getProperty("java.class.path");
              System.out.print(ProcessHandle.current().pid() + "," + place.split(":")[0] + "\\n");
              hang.run();
            }
            """);
    Process launcher = jccl("run", "-n", 2, program).withDefaultSignals().start();
    List<ProcessHandle> ranks = new ArrayList<>();
    try (BufferedReader out = launcher.inputReader()) {
      String[] first = out.readLine().split(",");
      for (String pid : List.of(first[0], out.readLine().split(",")[0])) {
        ranks.add(ProcessHandle.of(Long.parseLong(pid)).orElseThrow());
      }
      send("STOP", ranks.getFirst().pid());
      send(signal, launcher.pid());

      assertThat(launcher.waitFor()).isEqualTo(status);
      while (ranks.stream().anyMatch(RunTest::isRunning)
          || Files.exists(Path.of(first[1]))
          || Files.exists(Path.of(first[2]))) {
        Thread.sleep(20);
      }
    } finally {
      launcher.destroyForcibly();
      ranks.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  @Tag("full")
  void theScriptWorksThroughALinkFromAnotherDirectoryWithoutJavaHome() throws Exception {
    write("Hello.java", "void main() { IO.println(io.jccl.DataType.INT8); }");
    Path link = Files.createSymbolicLink(directory.resolve("link"), Command.ROOT.resolve("jccl"));
    Command command =
        Command.of(link, "run", "-n", 1, "Hello.java")
            .in(directory)
            .environment("JAVA_HOME", "")
            .environment("PATH", Path.of(Command.JAVA).getParent() + ":" + System.getenv("PATH"));
    assertThat(command.run().lines()).containsExactly("INT8");
    assertThat(command.run().err()).as("nothing is built again").isEmpty();
  }

  /** An orphan stays a zombie where nothing reaps it, as in some containers, but has no command. */
  private static boolean isRunning(ProcessHandle process) {
    return process.info().command().isPresent();
  }

  private static void send(String signal, long pid) throws Exception {
    assertThat(Command.of("sh", "-c", "kill -" + signal + " " + pid).run().status()).isZero();
  }

  static void tool(String name, String... arguments) {
    assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }

  private Path write(String name, String text) throws IOException {
    Path file = directory.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
