package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.tests.cli.Command;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both real mpiexecs on two hosts, with no setting. */
class MpiexecTest {
  /** Connects twice in turn and once more meanwhile, or does as its argument says. */
  public static final class Rank {
    public static void main(String[] args) throws InterruptedException {
      if (List.of(args).contains("absent") && "1".equals(System.getenv("PMI_RANK"))) {
        Thread.sleep(8000);
        return;
      }
      try {
        Communicator.connect().close();
        try (Communicator first = Communicator.connect();
            Communicator second = Communicator.connect()) {
          first.barrier();
          second.barrier();
          System.out.print("%d on node %d\n".formatted(first.rank(), second.nodeOf(first.rank())));
        }
      } catch (JcclException e) {
        System.out.print(e.getMessage() + "\n");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"openmpi", "mpich"})
  void theDocumentedLineTrains(String kind) throws Exception {
    assertThat(onHost1(kind, Cluster.documented("mpiexec")).run().lines().getLast())
        .matches(Cluster.ACCURACY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"openmpi", "mpich"})
  void aProcessConnectsAgainAndAgainAndRankZeroMayBeOnAnyHost(String kind) throws Exception {
    assertThat(onHost1(kind, "mpiexec --host host2:2,host1:1 -n 3 rank").run().lines())
        .map(line -> line.substring(0, "0 on node".length()))
        .containsExactlyInAnyOrder("0 on node", "1 on node", "2 on node");
  }

  @Test
  void ranksFindTheOneNetworkThatJoinsTheirHosts() throws Exception {
    Cluster.require("mpiexec.mpich");
    String script =
        """
        for n in 1 2; do
          ip -n host$n link add private index 1$n up type bridge
          ip -n host$n address add 192.168.7.7/24 dev private
          ip -n host$n link del eth0
          ip link add port$n master switch up type veth peer name eth0 index 9$n netns host$n
          ip -n host$n address add 10.0.0.$n/24 dev eth0; ip -n host$n link set eth0 up
        done
        export HYDRA_LAUNCHER_EXEC=/run/bin/ssh JCCL_PORT_RANGE=40000-40100; exec </dev/null
        /run/on 1 mpiexec.mpich --host host1:2,host2:2 rank
        export JCCL_SECRET=s WORLD_SIZE=3 MASTER_PORT=29500
        for r in 0 1; do RANK=$r MASTER_ADDR=localhost /run/on 1 rank & done
        RANK=2 MASTER_ADDR=host1 /run/on 2 rank; finish
        """;
    assertThat(Cluster.script(2, script, LaunchersTest.Rank.class).run().lines())
        .map(line -> line.substring(1))
        .containsOnly("/4 sum 6 on 2", "/3 sum 3 on 3")
        .hasSize(7);
  }

  @Test
  @Tag("full")
  void perfBecomesTheRank() throws Exception {
    String perf = "jccl perf allreduce -b 8 -e 8 -n 2 --jit-warmup 0 --csv";
    assertThat(onHost1("mpich", Cluster.documented("mpiexec", perf)).run().lines()).hasSize(2);
  }

  @Test
  @Tag("full")
  void aRankThatNeverConnectsIsATimeout() throws Exception {
    String line = "env JCCL_CONNECT_TIMEOUT=1 " + Cluster.documented("mpiexec", "rank absent");
    assertThat(onHost1("mpich", line).run().out())
        .contains("not all ranks of MPICH's mpiexec called connect within JCCL_CONNECT_TIMEOUT");
  }

  @Test
  void aClosedDescriptorIsNamedAndARendezvousDoesWithoutIt() throws Exception {
    String line = Cluster.documented("mpiexec", "bash -c 'exec {PMI_FD}>&- rank'");
    List<String> lines =
        onHost1("mpich", line + "; JCCL_RENDEZVOUS=/run/meeting /run/on 1 " + line).run().lines();
    assertThat(lines.subList(0, 2))
        .allSatisfy(each -> assertThat(each).contains("PMI_FD is not open", "JCCL_RENDEZVOUS"));
    assertThat(lines.subList(2, 4)).containsExactlyInAnyOrder("0 on node 0", "1 on node 1");
  }

  private static Command onHost1(String kind, String line) throws Exception {
    Cluster.require("mpiexec." + kind);
    String script =
        """
        command_of mpiexec "$(command -v mpiexec.%s)"
        export HYDRA_LAUNCHER_EXEC=/run/bin/ssh; exec </dev/null
        /run/on 1 %s
        """;
    return Cluster.script(2, script.formatted(kind, line), Rank.class);
  }
}
