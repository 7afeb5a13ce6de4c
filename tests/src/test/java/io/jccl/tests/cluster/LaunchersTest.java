package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.transport.NeedsUcx;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One program, unchanged, under other people's launchers. */
class LaunchersTest {
  // Debian 12's fails on its own defaults for these two, so they name a rank that is not there.
  private static final String TORCHRUN = "torchrun --redirects 9:1 --tee 9:1 --no_python";

  @TempDir Path temporary;

  /** Prints its rank, the size, the sum of all ranks and the number of nodes. */
  public static final class Rank {
    public static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        int[] sum = {comm.rank()};
        comm.allReduce(Buffer.of(sum), ReduceOp.SUM);
        int nodes = comm.nodeOf(comm.size() - 1) + 1;
        System.out.print("%d/%d sum %d on %d\n".formatted(comm.rank(), comm.size(), sum[0], nodes));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "mpiexec.openmpi, --allow-run-as-root --oversubscribe --bind-to none",
    "mpiexec.mpich, -launcher fork -hosts 127.0.0.1"
  })
  void twoJobsOfAnMpiexecShareAHostWithNoSetting(String mpiexec, String options) throws Exception {
    require("command -v " + mpiexec);
    String script =
        """
        unset JCCL_SECRET
        for n in 2 3; do mkdir /run/$n; TMPDIR=/run/$n %s %s -n $n "$@" </dev/null & done; finish
        """;
    assertThat(run(0, script.formatted(mpiexec, options)))
        .containsExactlyInAnyOrder(
            "0/2 sum 1 on 1",
            "1/2 sum 1 on 1",
            "0/3 sum 3 on 1",
            "1/3 sum 3 on 1",
            "2/3 sum 3 on 1");
    assertThat(temporary).isEmptyDirectory();
  }

  @Test
  void mpichOnTwoHostsNeedsOnlyASharedDirectory() throws Exception {
    require("command -v mpiexec.mpich");
    String script =
        """
        unset JCCL_SECRET; ip address add 10.0.0.100/24 dev switch
        printf '#!/bin/sh\\nhost=$2; shift 2; exec /run/on ${host#host} sh -c "$*"' >/run/ssh
        chmod +x /run/ssh
        launch='mpiexec.mpich -launcher ssh -launcher-exec /run/ssh -iface switch -hosts host1,host2 -n 2'
        $launch "$@" 2>&1 </dev/null | grep -om1 'JCCL_RENDEZVOUS is not set. This runs under MPICH'
        JCCL_RENDEZVOUS=/run/meeting $launch "$@" </dev/null
        """;
    assertThat(run(2, script))
        .containsExactlyInAnyOrder(
            "JCCL_RENDEZVOUS is not set. This runs under MPICH",
            "0/2 sum 1 on 2",
            "1/2 sum 1 on 2");
  }

  @Test
  @Tag("full")
  void torchrunOnOneHostNeedsNoSetting() throws Exception {
    require("command -v torchrun");
    assertThat(run(0, "unset JCCL_SECRET; " + TORCHRUN + " --nproc_per_node 2 \"$@\""))
        .containsExactlyInAnyOrder("0/2 sum 1 on 1", "1/2 sum 1 on 1");
  }

  @Test
  @Tag("full")
  void torchrunOnTwoHostsNeedsOnlyASecret() throws Exception {
    require("command -v torchrun");
    String script =
        """
        for n in 1 2; do
          /run/on $n %s --nnodes 2 --node_rank $((n - 1)) --master_addr 10.0.0.1 "$@" &
        done; finish
        """;
    assertThat(run(2, script.formatted(TORCHRUN)))
        .containsExactlyInAnyOrder("0/2 sum 1 on 2", "1/2 sum 1 on 2");
  }

  @Test
  void ranksWithSrunsVariablesFindEachOther() throws Exception {
    String script =
        """
        export SLURM_JOB_ID=71 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 'SLURM_STEP_NODELIST=host[1-2]'
        for n in 1 2; do SLURM_PROCID=$((n - 1)) /run/on $n "$@" & done; finish
        """;
    assertThat(run(2, script)).containsExactlyInAnyOrder("0/2 sum 1 on 2", "1/2 sum 1 on 2");
  }

  @Test
  void ranksWithTheNamesOfAnIndexedJobsPodsFindEachOther() throws Exception {
    String script =
        """
        for i in 0 1; do echo "10.0.0.$((i + 1)) train-$i.pods.ml.svc.cluster.local"; done >>/etc/hosts
        for i in 0 1; do
          /run/on $((i + 1)) env HOSTNAME=train-$i JOB_COMPLETION_INDEX=$i JCCL_SIZE=2 "$@" &
        done; finish
        """;
    assertThat(run(2, script)).containsExactlyInAnyOrder("0/2 sum 1 on 2", "1/2 sum 1 on 2");
  }

  @Test
  void aPodOnItsNodesNetworkGuessesNoHost() throws Exception {
    String script =
        """
        echo "10.0.0.1 ip-10-0-0-1.ec2.internal" >>/etc/hosts
        /run/on 1 env HOSTNAME=ip-10-0-0-1 JOB_COMPLETION_INDEX=1 JCCL_SIZE=2 "$@" 2>&1 | grep -om1 hostNetwork
        """;
    assertThat(run(1, script)).containsExactly("hostNetwork");
  }

  private static void require(String check) throws Exception {
    NeedsUcx.require(Command.of("sh", "-c", check).run().status() == 0, "This fails: " + check);
  }

  private List<String> run(int hosts, String script) throws Exception {
    return Hosts.script(hosts, script, ProcessJob.java(Rank.class))
        .environment("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temporary)
        .environment("JCCL_NET", "tcp")
        .environment("JCCL_CONNECT_TIMEOUT", 60)
        .run()
        .lines();
  }
}
