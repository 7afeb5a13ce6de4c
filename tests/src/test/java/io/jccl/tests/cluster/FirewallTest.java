package io.jccl.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.transport.NeedsUcx;
import io.jccl.train.Elastic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hosts that admit connections only on the ports of {@code JCCL_PORT_RANGE}. */
class FirewallTest {
  private static final String FIREWALLS =
      """
      for n in 1 2 3; do ip netns exec host$n nft -f - <<'END'
      table inet firewall {
        chain in {
          type filter hook input priority 0
          iif eth0 tcp flags & (syn | ack) == syn tcp dport != 40000-40100 reject with tcp reset
        }
      }
      END
      done
      printf 'a secret\\r\\n' >/run/secret; unset JCCL_SECRET
      export JCCL_SECRET_FILE=/run/secret JCCL_SIZE=3 JCCL_RENDEZVOUS=host1:40050
      """;
  private static final String JOB =
      """
      for n in 1 2; do JCCL_RANK=$((n - 1)) /run/on $n "$@" & done
      JCCL_RANK=2 /run/on 3 "$@" || [ $? != 9 ] || JCCL_JOIN=true /run/on 3 "$@"; finish
      """;

  @Test
  void overTcp() throws Exception {
    connectsSplitsAndRecovers("tcp");
  }

  @Test
  @Tag("ucx")
  void overUcx() throws Exception {
    NeedsUcx.check();
    connectsSplitsAndRecovers("ucx");
  }

  @Test
  void withoutTheRangeTheFirewallStopsTheJob() throws Exception {
    Command.Outcome outcome =
        job().environment("JCCL_NET", "tcp").environment("JCCL_CONNECT_TIMEOUT", 5).run();
    assertThat(outcome.err()).contains("Exception in thread \"main\" io.jccl.");
    assertThat(outcome.out()).isEmpty();
  }

  @Test
  void aRangeThatIsTooSmallIsNamed() throws Exception {
    Command.Outcome outcome =
        job()
            .environment("JCCL_PORT_RANGE", "40050-40050")
            .environment("JCCL_CONNECT_TIMEOUT", 20)
            .run();
    assertThat(outcome.err()).contains("no port of JCCL_PORT_RANGE, 40050-40050");
  }

  private static void connectsSplitsAndRecovers(String network) throws Exception {
    Command job =
        job().environment("JCCL_NET", network).environment("JCCL_PORT_RANGE", "40000-40100");
    assertThat(job.run().lines()).containsExactly("3 ranks", "3 ranks", "3 ranks");
  }

  private static Command job() throws Exception {
    NeedsUcx.require(
        Command.of("sh", "-c", "command -v nft").run().status() == 0, "nft is absent.");
    return Hosts.script(3, FIREWALLS + JOB, ProcessJob.java(Rank.class));
  }

  /** The first rank 2 dies, and is replaced. */
  static final class Rank {
    static void main() {
      boolean isDoomed = "2".equals(System.getenv("JCCL_RANK"));
      try (Elastic job = Elastic.builder().minRanks(3).connect()) {
        job.run(comm -> work(comm, isDoomed));
        IO.println(job.communicator().size() + " ranks");
      }
    }

    private static void work(Communicator comm, boolean isDoomed) {
      try (Communicator reversed = comm.split(0, -comm.rank()).orElseThrow()) {
        reversed.allReduce(Buffer.of(new float[1 << 20]), ReduceOp.SUM);
        reversed.createWindow(DataType.INT32, 1).close();
      }
      if (isDoomed) {
        Runtime.getRuntime().halt(9);
      }
      comm.barrier();
    }
  }
}
