package io.jccl.tests.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.info.Facility;
import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.transport.NeedsUcx;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The last commit, installed from a git URL and used from elsewhere. */
@Tag("full")
class InstallTest {
  private static final String VERSION = Facility.version();
  private static final String PROGRAM =
      """
      package app;
      import io.jccl.*;
      public class Main {
        public static void main(String[] args) {
          try (Communicator comm = Communicator.connect()) {
            float[] sum = {comm.rank() + 1};
            Buffer data = Buffer.of(sum);
            if (args.length == 0) {
              comm.allReduce(data, ReduceOp.SUM);
            } else {
              Buffer onDevice = comm.device().allocate(DataType.FLOAT32, 1);
              DeviceStream stream = comm.device().newStream();
              stream.copy(data, onDevice);
              comm.on(stream).allReduce(onDevice, ReduceOp.SUM);
              stream.copy(onDevice, data);
            }
            System.out.print(sum[0] + "\\n");
          }
        }
      }
      """;

  @TempDir static Path home;
  private static Newcomer newcomer;

  @TempDir Path project;

  @BeforeAll
  @Timeout(900)
  static void install() throws Exception {
    newcomer = new Newcomer(home);
    newcomer.install();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theRuntimeAloneNeedsNoFlagAndNoOtherJar(boolean modular) throws Exception {
    String jars = newcomer.resolve();
    assertThat(jars.split(File.pathSeparator)).allMatch(jar -> jar.contains("/io/jccl/"));
    Command.Outcome outcome = twoRanks(List.of(), jars, modular).run();
    assertThat(outcome.lines()).containsExactly("3.0", "3.0");
    assertThat(outcome.err()).doesNotContain("restricted");
  }

  @Test
  @Timeout(900)
  void theWalkThroughForDjlEndsOnTwoHosts() throws Exception {
    String page = Files.readString(newcomer.checkout().resolve("docs/djl.md"));
    Files.writeString(project.resolve("pom.xml"), page.split("```xml\n")[1].split("```")[0]);
    Files.copy(
        Command.ROOT.resolve("examples/djl/TrainWithDjl.java"),
        project.resolve("TrainWithDjl.java"));
    newcomer.maven(project, commandOf(page, "mvn ").substring("mvn ".length()).split(" "));
    String first = commandOf(page, "export ") + "; " + commandOf(page, "JCCL_RANK=0");
    String script =
        """
        export OMP_NUM_THREADS=1 OPT_OUT_TRACKING=true DJL_OFFLINE=true PATH=%s/bin:$PATH
        DJL_CACHE_DIR=$PWD/1 /run/on 1 sh -c "$1" & DJL_CACHE_DIR=$PWD/2 /run/on 2 sh -c "$2" & finish
        """
            .formatted(System.getProperty("java.home"));
    Command hosts = Hosts.script(2, script, List.of(first, first.replace("RANK=0", "RANK=1")));
    assertThat(hosts.in(project).within(600).run().lines())
        .singleElement()
        .asString()
        .matches("test accuracy 0\\.(8[6-9]|9\\d)\\d");
  }

  @Test
  void theDocumentedFatJarRunsByItselfAndAsTheImageRunsIt() throws Exception {
    writeMain();
    Files.writeString(
        project.resolve("pom.xml"),
        Newcomer.POM.formatted(String.join("", packagingBlocks("xml"))));
    String image = packagingBlocks("dockerfile").getFirst().replace("\\\n", "");
    String script =
        """
        export PATH=$JAVA_HOME/bin:$PATH; mvn -B -q -Dmaven.repo.local="$1" package >&2; cd target
        %s >&2
        """
            .formatted(image.split("RUN (?=java)")[1].split("\n")[0]);
    inProject(script, newcomer.repository()).lines();
    String entry = image.split("ENTRYPOINT")[1].replaceAll("[\\[\\]\",\n]", "");
    assertRunsOverUcx("cd target; java -jar app.jar");
    assertRunsOverUcx("cd target; " + entry.replace("java ", "java -XX:AOTMode=on "));
    NeedsUcx.require(
        Command.of("scripts/emulate-gpu", "true").run().status() == 0, "There is no emulator.");
    assertRunsOverUcx(Command.ROOT + "/scripts/emulate-gpu java -jar target/app.jar gpu");
  }

  @Test
  void theDocumentedGradleBuildMakesARank() throws Exception {
    NeedsUcx.require(System.getenv("GRADLE") != null, "GRADLE does not name the command.");
    writeMain();
    Files.writeString(project.resolve("settings.gradle.kts"), "rootProject.name = \"app\"");
    Files.writeString(project.resolve("build.gradle.kts"), packagingBlocks("kotlin").getFirst());
    String script = "\"$GRADLE\" -q --no-daemon -g .home -Dmaven.repo.local=\"$1\" installDist";
    inProject(script, newcomer.repository()).lines();
    assertRunsOverUcx("build/install/app/bin/app");
  }

  private void writeMain() throws IOException {
    Path folder = Files.createDirectories(project.resolve("src/main/java/app"));
    Files.writeString(folder.resolve("Main.java"), PROGRAM);
  }

  private static List<String> packagingBlocks(String language) throws IOException {
    String page = Files.readString(newcomer.checkout().resolve("docs/packaging.md"));
    return Stream.of(page.split("```" + language + "\n"))
        .skip(1)
        .map(rest -> rest.split("```")[0])
        .toList();
  }

  private void assertRunsOverUcx(String rank) throws Exception {
    String script =
        """
        export PATH=$JAVA_HOME/bin:$PATH JCCL_SIZE=2 JCCL_RENDEZVOUS=$PWD/meeting JCCL_IF_IP=127.0.0.1 JCCL_NET=ucx
        for r in 0 1; do (export JCCL_RANK=$r JCCL_NODE_ID=$r; %s) & done; wait
        """;
    Command.Outcome outcome = inProject(script.formatted(rank), "");
    assertThat(outcome.lines()).as(outcome.err()).containsExactly("3.0", "3.0");
    assertThat(outcome.err()).doesNotContain("restricted");
  }

  private Command.Outcome inProject(String script, Object argument) throws Exception {
    return Command.of("sh", "-ec", script, "sh", argument)
        .in(project)
        .environment("JAVA_HOME", System.getProperty("java.home"))
        .run();
  }

  private static String commandOf(String page, String start) {
    return page.lines()
        .filter(line -> line.startsWith("    " + start))
        .findFirst()
        .orElseThrow()
        .strip();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void addingAJarAddsUcx(boolean modular) throws Exception {
    NeedsUcx.check();
    List<String> apart = List.of("env", "JCCL_NET=ucx", "APART=yes");
    assertThat(twoRanks(apart, newcomer.resolve(), modular).run().err()).contains("ccl-ucx");
    assertThat(twoRanks(apart, newcomer.resolve("ccl-ucx"), modular).run().lines())
        .containsExactly("3.0", "3.0");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void addingAJarAddsCuda(boolean modular) throws Exception {
    NeedsUcx.require(
        Command.of("scripts/emulate-gpu", "true").run().status() == 0, "There is no emulator.");
    List<String> emulated = List.of(Command.ROOT.resolve("scripts/emulate-gpu").toString());
    assertThat(twoRanks(emulated, newcomer.resolve(), modular, "gpu").run().err())
        .contains("ccl-cuda");
    assertThat(twoRanks(emulated, newcomer.resolve("ccl-cuda"), modular, "gpu").run().lines())
        .containsExactly("3.0", "3.0");
  }

  @ParameterizedTest
  @CsvSource({
    "ccl-api, io/jccl/Communicator",
    "ccl-train, io/jccl/train/Gradients",
    "ccl-parallel, io/jccl/parallel/Codec",
    "ccl-djl, io/jccl/djl/DistributedTrainer",
    "ccl-spark, io/jccl/spark/BarrierStage"
  })
  void exportedTypesComeWithSourceAndJavadoc(String module, String type) throws Exception {
    try (var sources = new ZipFile(installed(module, "sources.jar").toFile());
        var javadoc = new ZipFile(installed(module, "javadoc.jar").toFile())) {
      assertThat(sources.getEntry(type + ".java")).isNotNull();
      assertThat(javadoc.stream().map(entry -> entry.getName()))
          .anyMatch(name -> name.endsWith(type + ".html"))
          .noneMatch(name -> name.contains("/spi/"));
    }
  }

  @Test
  void theArchiveRunsByItselfAndThroughALink() throws Exception {
    Path elsewhere = Files.createDirectory(project.resolve("with space"));
    Command.of("tar", "-xf", installed("ccl-cli", "bin.tar.gz")).in(elsewhere).run().lines();
    Path unpacked = elsewhere.resolve("jccl-" + VERSION);
    Path jccl = Files.createSymbolicLink(project.resolve("jccl"), unpacked.resolve("bin/jccl"));

    assertThat(Command.of(jccl, "--version").in(project).run().lines())
        .containsExactly("JCCL " + VERSION);
    Path source =
        Files.writeString(project.resolve("Main.java"), PROGRAM.replace("package app;", ""));
    assertThat(Command.of(jccl, "run", "-n", 2, source).in(project).run().lines())
        .containsExactly("3.0", "3.0");
  }

  private static Path installed(String module, String ending) {
    return newcomer
        .repository()
        .resolve("io/jccl", module, VERSION, "%s-%s-%s".formatted(module, VERSION, ending));
  }

  /** Compiles the program, and returns a command that starts its ranks with a bare java. */
  private Command twoRanks(List<String> prefix, String jars, boolean modular, String... arguments)
      throws Exception {
    Files.writeString(project.resolve("Main.java"), PROGRAM);
    Files.writeString(project.resolve("module-info.java"), "module app { requires io.jccl; }");
    String script =
        """
        "$1c" -d classes %1$s "$2" Main.java %2$s || exit
        for rank in 0 1; do
          JCCL_RANK=$rank JCCL_NODE_ID=${APART:+$rank} "$1" %1$s "classes:$2" %3$s %4$s &
        done; wait
        """
            .formatted(
                modular ? "--module-path" : "--class-path",
                modular ? "module-info.java" : "",
                modular ? "--module app/app.Main" : "app.Main",
                String.join(" ", arguments));
    Object[] words =
        Stream.concat(prefix.stream(), Stream.of("sh", "-c", script, "sh", Command.JAVA, jars))
            .toArray();
    return Command.of(words)
        .in(project)
        .environment("JCCL_SIZE", 2)
        .environment("JCCL_RENDEZVOUS", project.resolve("meeting"))
        .environment("JCCL_IF_IP", "127.0.0.1");
  }
}
