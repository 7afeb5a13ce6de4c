package io.jccl.tests.cli;

import static io.jccl.tests.cli.Command.jccl;
import static io.jccl.tests.cli.Command.quickRun;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command.Outcome;
import io.jccl.tests.transport.NeedsUcx;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that are real processes, in the surroundings that users have. */
class ProcessesTest {
  private static final String SUM =
      """
      try (var comm = Communicator.connect()) {
        Buffer data = comm.allocate(DataType.INT32, Integer.getInteger("count", 1000));
        data.segment().fill((byte) 1);
        comm.allReduce(data, ReduceOp.SUM);
        int last = data.segment().getAtIndex(ValueLayout.JAVA_INT, data.count() - 1);
        IO.println("sum " + (last & 255) + ", nodes " + (comm.nodeOf(comm.size() - 1) + 1));
      }
      """;

  @TempDir Path directory;

  @ParameterizedTest
  @Tag("full")
  @Tag("ucx")
  @CsvSource({"1, tcp, 2", "3, ucx, 0"})
  void whicheverRankIsKilled(int nodes, String network, int victim) throws Exception {
    everySurvivorNamesARankThatIsKilled(nodes, network, victim);
  }

  @ParameterizedTest
  @Tag("ucx")
  @CsvSource({"1, tcp, 0", "3, tcp, 1", "3, ucx, 2"})
  void everySurvivorNamesARankThatIsKilled(int nodes, String network, int victim) throws Exception {
    Path program =
        program(
            """
            try (var comm = Communicator.connect()) {
              for (int call = 0; ; call++) {
                if (call == 20 && comm.rank() == Integer.parseInt(args[0])) {
                  new ProcessBuilder("sh", "-c", "kill -9 $PPID").start();
                }
                comm.allReduce(Buffer.of(new float[100_000]), ReduceOp.SUM);
              }
            } catch (RankFailedException e) {
              IO.println("lost " + e.failedRanks());
            }
            """);
    NeedsUcx.check();
    Outcome outcome =
        quickRun("-n", 3, "--nodes", nodes, "--keep-going", program, victim)
            .environment("JCCL_NET", network)
            .run();
    assertThat(outcome.out().lines())
        .containsExactly("lost [" + victim + "]", "lost [" + victim + "]");
  }

  @Test
  @Tag("full")
  void aStoppedRankIsNoDeathUntilTheLivenessTimeout() throws Exception {
    Path program =
        program(
            """
            try (var comm = Communicator.connect()) {
              for (String seconds : List.of("1", "6")) {
                if (comm.rank() == 1) {
                  String pause = "kill -STOP $PPID; sleep " + seconds + "; kill -CONT $PPID";
                  new ProcessBuilder("sh", "-c", pause).start().waitFor();
                }
                comm.barrier();
                IO.println("survived " + seconds);
              }
              comm.barrier();
            } catch (RankFailedException e) {
              IO.println(e.getMessage());
            }
            """);
    List<String> lines =
        quickRun("-n", 2, program).environment("JCCL_LIVENESS_TIMEOUT", 4).run().lines();
    assertThat(lines).startsWith("survived 1", "survived 1");
    assertThat(lines).filteredOn(line -> line.contains("has heard nothing from rank 1")).hasSize(2);
  }

  @Test
  @Tag("full")
  void aSmallSharedMemoryCarriesALargeCallAndIsLeftEmpty() throws Exception {
    sumInSmallSharedMemory(16 << 20);
  }

  @Test
  @Tag("full")
  void itAlsoCarriesFourTimesItsSize() throws Exception {
    sumInSmallSharedMemory(64 << 20);
  }

  private void sumInSmallSharedMemory(int count) throws Exception {
    String script = "mount -t tmpfs -o size=64m none /dev/shm; trap 'ls /dev/shm' EXIT;";
    Command job = quickRun("-n", 8, "-J-Dcount=" + count, program(SUM));
    assertThat(Sandbox.around(script, job).run().lines()).hasSize(8).containsOnly("sum 8, nodes 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"size=1m", "ro"})
  void withoutUsableSharedMemoryAllFallBackTogether(String mountOption) throws Exception {
    String script = "mount -t tmpfs -o " + mountOption + " none /dev/shm; JCCL_NET=tcp";
    Outcome outcome = Sandbox.around(script, quickRun("-n", 3, program(SUM))).run();
    assertThat(outcome.lines()).hasSize(3).containsOnly("sum 3, nodes 3");
    assertThat(outcome.err()).containsOnlyOnce("fall back on the network").contains("--shm-size");
  }

  @Test
  void filesOfDeadRanksAreReclaimedAndThoseOfLiveOnesKept() throws Exception {
    String script =
        """
        mount -t tmpfs none /dev/shm
        prefix=/dev/shm/jccl-$(stat -Lc %i /proc/self/ns/pid)
        touch $prefix-$(sh -c 'echo $$')-dead $prefix-$$-beef
        trap 'ls /dev/shm | sed s/.*-//' EXIT;""";
    assertThat(Sandbox.around(script, quickRun("-n", 2, program(SUM))).run().lines())
        .containsExactly("sum 2, nodes 1", "sum 2, nodes 1", "beef");
  }

  @ParameterizedTest
  @CsvSource({
    "'', 10.9.0.1",
    "docker, 172.17.0.1",
    "'^eth,docker', 10.8.0.1",
    "=lo, 127.0.0.1",
    "=eth, 'matches no interface that is up. The candidates are: '"
  })
  void theAdvertisedAddressFollowsTheFilter(String filter, String expected) throws Exception {
    String script =
        """
        ip link add docker0 type veth peer eth0; ip link add veth1 type veth peer veth2
        ip addr add 172.17.0.1/24 dev docker0; ip addr add 10.9.0.1/24 dev eth0
        ip addr add 10.8.0.1/24 dev veth1
        for name in docker0 eth0 veth1 veth2; do ip link set $name up; done;""";
    Path program =
        program(
            """
            var config = Config.builder().rank(0).size(2).rendezvous(args[0]);
            Thread hub = Thread.ofPlatform().daemon().start(() -> Communicator.connect(config.build()));
            Path file = Path.of(args[0], "jccl-rendezvous");
            while (hub.isAlive() && !Files.exists(file)) {
              Thread.sleep(10);
            }
            IO.println(Files.readAllLines(file).get(1));
            """);
    Outcome outcome =
        Sandbox.around(script, plainJava(program, directory))
            .environment("JCCL_SOCKET_IFNAME", filter)
            .run();
    assertThat(outcome.out() + outcome.err()).contains(expected);
  }

  @Test
  void theRuntimeAloneWorksOnTheClassPathWithNoFlag() throws Exception {
    Path program =
        program(
            """
            int[][] data = {{1}, {2}, {3}};
            try (var threads = Executors.newFixedThreadPool(3)) {
              for (int rank = 0; rank < 3; rank++) {
                var config = Config.builder().rank(rank).size(3).nodeId("node" + rank / 2)
                    .rendezvous(args[0]).interfaceAddress("127.0.0.1").build();
                threads.execute(() -> {
                  try (var comm = Communicator.connect(config)) {
                    comm.allReduce(Buffer.of(data[comm.rank()]), ReduceOp.SUM);
                  }
                });
              }
            }
            IO.println(Arrays.deepToString(data));
            """);
    Outcome outcome = plainJava(program, directory).environment("JCCL_ALGORITHM", "ring").run();
    assertThat(outcome.lines()).containsExactly("[[6], [6], [6]]");
    assertThat(outcome.err()).contains("JCCL_ALGORITHM is not a setting", "mean JCCL_ALGO?");
    assertThat(plainJava(program, directory).environment("JCCL_NET", "ucx").run().err())
        .contains("Add the dependency io.jccl:ccl-ucx");
  }

  @Test
  void perfChecksEveryElementAndNamesTheAlgorithm() throws Exception {
    List<String> rows =
        jccl(
                "perf",
                "allreduce",
                "--np",
                3,
                "--nodes",
                "2,1",
                "-b",
                12,
                "-e",
                "3M",
                "-f",
                64,
                "-n",
                2,
                "--jit-warmup",
                0,
                "--buffers",
                "shared",
                "--csv")
            .environment("JCCL_ALGO", "ring")
            .environment("JCCL_NET", "tcp")
            .run()
            .lines();
    assertThat(rows).hasSize(5);
    assertThat(rows.subList(1, 5)).allMatch(row -> row.endsWith(",0,level0:ring;level1:ring"));
  }

  @Test
  void infoSaysWhatWorksAndHowToMendTheRest() throws Exception {
    List<String> lines =
        Sandbox.around("mount -t tmpfs -o ro none /dev/shm;", jccl("info")).run().lines();
    assertThat(lines)
        .anyMatch(line -> line.matches("vectors +yes .*"))
        .anyMatch(line -> line.matches("shm +no .*--shm-size.*"));
  }

  @Test
  void withoutAGpuTheExampleSaysWhy() throws Exception {
    Outcome outcome =
        quickRun("-n", 1, "examples/GpuAllReduce.java")
            .environment("CUDA_VISIBLE_DEVICES", "")
            .run();
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err()).contains("JcclException: CUDA cannot be used: ");
  }

  private Path program(String body) throws IOException {
    return Files.writeString(
        directory.resolve("Program.java"),
        """
        import io.jccl.*;
        import io.jccl.Buffer;
        void main(String[] args) throws Exception {
        %s}
        """
            .formatted(body));
  }

  /** Runs a program with the runtime and what it needs on the class path, and nothing else. */
  private static Command plainJava(Path program, Object argument) {
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> entry.matches(".*/ccl-(api|topology|algorithms|selector|runtime)/.*"))
            .collect(Collectors.joining(File.pathSeparator));
    return Command.of(Command.JAVA, "-cp", classPath, program, argument);
  }
}
