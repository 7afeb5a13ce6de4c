package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One program, unchanged, under other people's launchers. */
class LaunchersTest {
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
    Cluster.require(mpiexec);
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

  private List<String> run(int hosts, String script) throws Exception {
    return Hosts.script(hosts, script, ProcessJob.java(Rank.class))
        .environment("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temporary)
        .environment("JCCL_NET", "tcp")
        .environment("JCCL_CONNECT_TIMEOUT", 60)
        .run()
        .lines();
  }
}
