package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real Slurm on two hosts, which the test starts. */
@Tag("full")
class SlurmTest {
  private static final String START =
      """
      export SLURM_CONF=/run/slurm.conf; mkdir /run/state /run/host1 /run/host2; exec </dev/null
      echo CgroupPlugin=cgroup/v1 >/run/cgroup.conf # Unused, but slurmd would look for one.
      cat >$SLURM_CONF <<END
      ClusterName=test
      SlurmctldHost=host1
      SlurmUser=root
      AuthType=auth/none
      CredType=cred/none
      ProctrackType=proctrack/linuxproc
      TaskPlugin=task/none
      MailProg=/bin/true
      StateSaveLocation=/run/state
      SlurmdSpoolDir=/run/%n
      TmpFS=/run/%n
      SlurmdPidFile=/run/%n.pid
      SlurmdParameters=config_overrides
      NodeName=host[1-2] CPUs=2
      PartitionName=all Nodes=ALL Default=YES
      END
      /run/on 1 slurmctld -D >>/run/slurm.log 2>&1 &
      for n in 1 2; do /run/on $n slurmd -D >>/run/slurm.log 2>&1 & done
      trap 'cat /run/slurm.log >&2' EXIT
      timeout 30 sh -c 'until /run/on 1 sinfo -ho %D -t idle | grep -qx 2; do sleep 0.2; done'
      """;

  @Test
  void theDocumentedLineTrains() throws Exception {
    assertThat(onHost1(Cluster.documented("srun")).run().lines().getLast())
        .matches(Cluster.ACCURACY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "srun --mpi=pmi2",
        "srun --mpi=pmix",
        "srun",
        "env JCCL_SECRET=s srun",
        "env RANK=0 WORLD_SIZE=4 MASTER_ADDR=host1 MASTER_PORT=29500 srun --mpi=pmi2"
      })
  void ranksMeetUnderEachKindOfStep(String srun) throws Exception {
    assertThat(onHost1(srun + " -N 2 -n 4 rank").run().lines())
        .map(line -> line.substring(0, "0 on node".length()))
        .containsExactlyInAnyOrder("0 on node", "1 on node", "2 on node", "3 on node");
  }

  private static Command onHost1(String line) throws Exception {
    Cluster.require("slurmd");
    return Cluster.scriptAsRoot(2, START + "/run/on 1 " + line, MpiexecTest.Rank.class);
  }
}
