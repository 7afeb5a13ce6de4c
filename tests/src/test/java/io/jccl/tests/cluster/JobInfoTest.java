package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command;
import io.jccl.tests.transport.NeedsUcx;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code jccl info} on a whole job. */
class JobInfoTest {
  private static final String BY_HAND =
      "export JCCL_SIZE=2 JCCL_RENDEZVOUS=host1:29500 JCCL_SECRET=unseen\n";

  @Test
  void bothEndsOfARateLimitedLinkAreNamed() throws Exception {
    Cluster.require("mpiexec.mpich");
    String script =
        """
        ip netns exec host2 tc -batch - <<END
        qdisc add dev eth0 root handle 1: htb
        class add dev eth0 parent 1: classid 1:1 htb rate 50mbit quantum 1500
        filter add dev eth0 parent 1: protocol ip u32 match ip dst 10.0.0.4 flowid 1:1
        END
        HYDRA_LAUNCHER_EXEC=/run/bin/ssh /run/on 1 mpiexec.mpich --host host1,host2,host3,host4 jccl info
        """;
    Command.Outcome outcome = run(4, script);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.out()).containsPattern("2 +host3 +2 +none +eth0 10.0.0.3 +(ucx|tcp)");
    assertThat(outcome.out().lines())
        .contains("Versions and settings are the same on all ranks.")
        .filteredOn(line -> line.contains("SLOW"))
        .singleElement()
        .asString()
        .contains("from rank 1 (host2) to rank 3 (host4)");
  }

  @Test
  @Tag("ucx")
  void differencesAreListedAndAnUnusedRdmaPortDrawsAWarning() throws Exception {
    NeedsUcx.check();
    String script =
        """
        mkdir -p /run/class/net /run/class/infiniband/mlx5_0/ports/1
        echo '4: ACTIVE' >/run/class/infiniband/mlx5_0/ports/1/state
        with_rdma='mount --bind /sys/class/net /run/class/net; mount --rbind /run/class /sys/class; exec "$@"'
        JCCL_RANK=0 /run/on 1 jccl info &
        JCCL_RANK=1 UCX_TLS=tcp /run/on 2 sh -ec "$with_rdma" sh jccl info & finish
        """;
    Command.Outcome outcome = run(2, BY_HAND + script);
    assertThat(outcome.out())
        .containsPattern("host2 .* ucx over tcp/eth0")
        .contains("UCX_TLS differs:\n  on rank 0 (host1): not set\n  on rank 1 (host2): tcp\n")
        .doesNotContain("unseen", "JCCL_RANK");
    assertThat(outcome.err())
        .containsOnlyOnce("none of the RDMA ports [mlx5_0:1]. Unset UCX_TLS=tcp");
  }

  @Test
  void everySettingThatKeepsRanksFromConnectingIsNamed() throws Exception {
    String script =
        """
        JCCL_RANK=0 /run/on 1 jccl info &
        JCCL_RANK=1 JCCL_ALGO=ring JCCL_BUFFSIZE=8 /run/on 2 jccl info & finish
        """;
    Command.Outcome outcome = run(2, BY_HAND + script);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err()).contains("JCCL_ALGO is", "JCCL_BUFFSIZE is 200 on rank 0 (host1");
  }

  @Test
  void aBatchScriptIsNoRank() throws Exception {
    Command info =
        Command.jccl("info").environment("SLURM_PROCID", 0).environment("SLURM_NTASKS", 4);
    assertThat(info.run().lines()).anyMatch(line -> line.startsWith("shm "));
  }

  @Test
  @Tag("gpu")
  @Tag("emulator")
  void eachRanksGpuIsShownAndSharingIsPointedOut(@TempDir Path directory) throws Exception {
    String script = "for rank in 0 1 2; do JCCL_RANK=$rank \"$@\" & done; wait";
    var words = new ArrayList<>(List.of("sh", "-c", script, "sh"));
    words.addAll(Command.jccl("info").words());
    Command job =
        Command.of(words.toArray())
            .environment("CUEMU_DEVICES", 2)
            .environment("JCCL_SIZE", 3)
            .environment("JCCL_IF_IP", "127.0.0.1")
            .environment("JCCL_RENDEZVOUS", directory);
    assertThat(String.join("\n", job.run().lines()))
        .containsPattern("\n +1 .* 1: .* at 0000:e1:00.0 .* shared memory")
        .containsPattern("One GPU is shared by rank 0 \\(.*\\), rank 2 ");
  }

  private static Command.Outcome run(int hosts, String script) throws Exception {
    return Cluster.script(hosts, script, LaunchersTest.Rank.class).run();
  }
}
