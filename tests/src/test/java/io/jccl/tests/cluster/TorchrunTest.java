package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real torchrun, and scripts that set its variables, with only a secret. */
class TorchrunTest {
  // Debian 12's fails on its own defaults for the last two, so they name a rank that is not there.
  private static final String SET_UP =
      "export JCCL_SECRET=s JCCL_CONNECT_TIMEOUT=60 PET_REDIRECTS=9:1 PET_TEE=9:1\n";

  /** Like a Service, 10.9.9.9 leads to one port of host1, and is no host's own address. */
  private static final String SERVICE =
      """
      for n in 1 2; do
        /run/on $n ip route add 10.9.9.9 dev eth0
        /run/on $n nft 'add table ip t; add chain ip t c { type nat hook output priority -100; };
          add rule ip t c ip daddr 10.9.9.9 tcp dport 29500 dnat to 10.0.0.1'
      done
      """;

  private static final String[] BOTH = {"0/2 sum 1 on 2", "1/2 sum 1 on 2"};

  @ParameterizedTest
  @Tag("full")
  @ValueSource(strings = {"--node_rank", "c10d"})
  void theDocumentedLinesTrain(String part) throws Exception {
    Cluster.require("torchrun");
    assertThat(onBoth("", Cluster.documented(part))).anyMatch(l -> l.matches(Cluster.ACCURACY));
  }

  @Test
  @Tag("full")
  void oneHostNeedsNoSecret() throws Exception {
    Cluster.require("torchrun");
    assertThat(run("unset JCCL_SECRET; torchrun --nproc_per_node 2 --no_python rank"))
        .containsExactlyInAnyOrder("0/2 sum 1 on 1", "1/2 sum 1 on 1");
  }

  @Test
  @Tag("full")
  void theStoreMayBeBehindAService() throws Exception {
    Cluster.require("torchrun");
    String line = Cluster.documented("--node_rank", "rank").replace("host1", "10.9.9.9");
    assertThat(onBoth(SERVICE, line)).containsExactlyInAnyOrder(BOTH);
  }

  @Test
  @Tag("full")
  void aSecondJobTakesTheNextPortWhileTheFirstRuns() throws Exception {
    Cluster.require("torchrun");
    String line =
        Cluster.documented("--node_rank", "rank").replace("host1", "host1 --master_port $port");
    String script =
        """
        for port in 29500 29501; do for NODE in 0 1; do /run/on $((NODE + 1)) %s & done; done; finish
        """;
    assertThat(run(script.formatted(line))).hasSize(4).containsOnly(BOTH);
  }

  @ParameterizedTest
  @ValueSource(strings = {"host1", "10.9.9.9", "$([ $NODE = 0 ] && echo localhost || echo host1)"})
  void withNoStoreRankZeroTakesTheMastersPort(String master) throws Exception {
    assertThat(onBoth(SERVICE, scripted(master, "29500"))).containsExactlyInAnyOrder(BOTH);
  }

  @Test
  void ranksThatAllNameLocalhostStayOnLoopback() throws Exception {
    String line = scripted("localhost", "29500").replace(" rank", " JCCL_DEBUG=info rank 2>&1");
    assertThat(run("for NODE in 0 1; do /run/on 1 " + line + " & done; finish"))
        .filteredOn(each -> each.contains(" is on node "))
        .hasSize(2)
        .allMatch(each -> each.contains("/127.0.0.1 of 2"));
  }

  @Test
  void twoScriptedJobsOnNeighbouringPortsStayApart() throws Exception {
    String script =
        """
        for NODE in 1 0; do for port in 29500 29501; do /run/on $((NODE + 1)) %s & done; done; finish
        """;
    assertThat(run(script.formatted(scripted("host1", "$port")))).hasSize(4).containsOnly(BOTH);
  }

  @Test
  @Tag("full")
  void aPortThatAStrangerHoldsIsPassedOver() throws Exception {
    String stranger =
        """
        /run/on 1 perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalPort => 29500, Listen => 99);
          open F, ">/run/held"; sleep' & disown
        until [ -e /run/held ]; do sleep 0.1; done
        """;
    assertThat(onBoth(stranger, scripted("host1", "29500"))).containsExactlyInAnyOrder(BOTH);
  }

  @Test
  void aProcessWithTheSameVariablesJoins() throws Exception {
    String script =
        """
        for NODE in 0 1; do /run/on $((NODE + 1)) %1$s & done; JCCL_JOIN=true /run/on 2 %1$s; finish
        """;
    assertThat(
            Cluster.script(2, SET_UP + script.formatted(scripted("host1", "29500")), Grower.class)
                .run()
                .lines())
        .containsExactlyInAnyOrder("0", "1", "2");
  }

  @Test
  void aWrongSecretIsNamedAtOnce() throws Exception {
    String script =
        """
        NODE=0; /run/on 1 %1$s &
        NODE=1; JCCL_SECRET=other /run/on 2 %1$s 2>&1 | grep -om1 'cannot join at host1:29500: it has another JCCL_SECRET'
        """;
    assertThat(run(script.formatted(scripted("host1", "29500")))).hasSize(1);
  }

  /** Grows to three ranks, and prints its number among them. */
  static final class Grower {
    static void main() {
      Communicator comm = Communicator.connect();
      while (comm.size() < 3) {
        try (Communicator old = comm) {
          comm = old.grow();
        }
      }
      System.out.print(comm.rank() + "\n");
      comm.close();
    }
  }

  private static String scripted(String master, String port) {
    return "env RANK=$NODE WORLD_SIZE=2 MASTER_ADDR=%s MASTER_PORT=%s rank".formatted(master, port);
  }

  private static List<String> onBoth(String first, String line) throws Exception {
    return run(first + "for NODE in 0 1; do /run/on $((NODE + 1)) " + line + " & done; finish");
  }

  private static List<String> run(String script) throws Exception {
    return Cluster.script(2, SET_UP + script, LaunchersTest.Rank.class).run().lines();
  }
}
