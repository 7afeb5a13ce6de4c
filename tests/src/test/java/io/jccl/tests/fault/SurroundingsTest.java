package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.Window;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import io.jccl.tests.transport.NeedsUcx;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Containers, odd hosts and bad links. */
class SurroundingsTest {
  private static final String TWO_RANKS =
      """
      export JCCL_SIZE=2 JCCL_RENDEZVOUS=/run/meeting JCCL_IF_IP=127.0.0.1 JCCL_NET=tcp
      for rank in 0 1; do JCCL_RANK=$rank %s "$@" & done; finish; ls /dev/shm
      """;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          unshare --mount sh -c 'mount -t tmpfs none /dev/shm; exec "$@"' - | 2 nodes
          unshare --uts sh -c 'hostname host$JCCL_RANK; exec "$@"' -        | 1 nodes
          unshare --pid --fork --mount-proc                                 | 1 nodes
          unshare --map-root-user                                           | 1 nodes
          env JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=/proc/none                 | 1 nodes
          """)
  void ranksInContainersGetTheRightTransportAndResults(String container, String nodes)
      throws Exception {
    assertThat(Hosts.script(1, TWO_RANKS.formatted(container), rank()).run().lines())
        .containsExactly("sum 2 on " + nodes, "sum 2 on " + nodes);
  }

  @Test
  void aHostWhoseNameIsALoopbackAddressIsReachedAllTheSame() throws Exception {
    String script =
        """
        echo '127.0.1.1 first' >/run/hosts1; echo '10.0.0.1 first' >/run/hosts2
        for n in 1 2; do
          JCCL_RANK=$((n - 1)) JCCL_SIZE=2 JCCL_NODE_ID=$n JCCL_RENDEZVOUS=first:29500 \\
            JAVA_TOOL_OPTIONS=-Djdk.net.hosts.file=/run/hosts$n ip netns exec host$n "$@" &
        done; finish
        """;
    assertThat(Hosts.script(2, script, rank()).run().lines()).containsOnly("sum 2 on 2 nodes");
  }

  @ParameterizedTest
  @Tag("ucx")
  @ValueSource(strings = {"tcp", "ucx"})
  void hostsWithOnlyIpv6Connect(String network) throws Exception {
    NeedsUcx.check();
    String script =
        """
        for n in 1 2; do
          ip -n host$n address flush dev eth0; ip -n host$n address add fd00::$n/64 dev eth0 nodad
        done
        for n in 1 2; do
          JCCL_RANK=$((n - 1)) JCCL_SIZE=2 JCCL_NODE_ID=$n JCCL_RENDEZVOUS='[fd00::1]:29500' \\
            ip netns exec host$n "$@" &
        done; finish
        """;
    assertThat(Hosts.script(2, script, rank()).environment("JCCL_NET", network).run().lines())
        .containsOnly("sum 2 on 2 nodes");
  }

  /** Both ends still reach rank 0. */
  @ParameterizedTest
  @Tag("ucx")
  @ValueSource(strings = {"tcp", "ucx"})
  @Tag("full")
  void aLinkThatDropsEverythingIsNamedByItsEnds(String network) throws Exception {
    NeedsUcx.check();
    String script =
        """
        export JCCL_SIZE=3 JCCL_RENDEZVOUS=10.0.0.1:29500 JCCL_LIVENESS_TIMEOUT=2
        for n in 1 2 3; do JCCL_RANK=$((n - 1)) JCCL_NODE_ID=$n ip netns exec host$n "$@" cut & done
        finish
        """;
    assertThat(Hosts.script(3, script, rank()).environment("JCCL_NET", network).run().lines())
        .hasSize(3)
        .allMatch(line -> line.matches(".*rank [12] .* has heard nothing from rank [12] .*"));
  }

  @Test
  void ranksOfDifferentVersionsAreNamedWithBoth() throws Exception {
    Path version = directory.resolve("io/jccl/runtime/bootstrap/version.txt");
    Files.createDirectories(version.getParent());
    Files.writeString(version, "0.0.1");
    ProcessJob job =
        new ProcessJob("2").environment(1, "JAVA_TOOL_OPTIONS", "-Xbootclasspath/a:" + directory);
    job.run(1, Rank.class);
    assertThat(job.errors())
        .containsPattern("rank 0 .* has JCCL version .* but rank 1 .* has 0.0.1");
  }

  @Test
  @Tag("full")
  void aRankThatIsStoppedForThreeSecondsIsNotDead() throws Exception {
    assertThat(new ProcessJob("1+1").run(0, Rank.class, "pause")).containsOnly("sum 2 on 2 nodes");
  }

  @Test
  void twoJobsAtOnceBothRun() {
    ThreadJob.rethrow(
        ThreadJob.inParallel(
            2,
            _ ->
                assertThat(new ProcessJob("2").run(0, Rank.class))
                    .containsOnly("sum 2 on 1 nodes")));
  }

  private static List<String> rank() {
    return ProcessJob.java(Rank.class);
  }

  /** One rank's program. */
  static final class Rank {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        if (List.of(args).contains("cut")) {
          cutAndWait(comm);
          return;
        }
        Buffer data = comm.allocate(DataType.INT8, 1 << 20);
        data.segment().fill((byte) 1);
        if (args.length > 0 && comm.rank() == 0) {
          Signals.shell("kill -STOP $PPID; sleep 3; kill -CONT $PPID");
        }
        comm.allReduce(data, ReduceOp.SUM);
        try (Window window = comm.createWindow(DataType.INT8, data.count())) {
          window.put(data, 1 - comm.rank(), 0);
          window.fence();
          byte last = window.local().segment().get(ValueLayout.JAVA_BYTE, data.count() - 1);
          IO.println("sum " + last + " on " + (comm.nodeOf(1) + 1) + " nodes");
        }
      }
    }

    private static void cutAndWait(Communicator comm) {
      try {
        for (int call = 0; ; call++) {
          if (call == 5 && comm.rank() == 1) {
            Signals.shell("ip neighbour replace 10.0.0.3 lladdr 02:00:00:00:00:99 dev eth0");
          }
          comm.allToAll(Buffer.of(new int[30_000]), Buffer.of(new int[30_000]));
        }
      } catch (JcclException e) {
        IO.println(e.getMessage());
      }
    }
  }
}
