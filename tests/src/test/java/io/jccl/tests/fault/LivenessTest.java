package io.jccl.tests.fault;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.tests.job.ProcessJob;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Ranks that are alive, though they cannot answer. */
class LivenessTest {
  @Test
  void aJobThatIsSuspendedPastTheLivenessTimeoutGoesOn() throws IOException {
    assertThat(job("1+2").run(0, Rank.class, "suspend")).containsExactly("true", "true", "true");
  }

  @Test
  void aRankThatIsStoppedInAgreeIsExcludedAndThrows() throws IOException {
    assertThat(job("1+2").run(0, Rank.class, "stop").stream().sorted())
        .satisfiesExactly(
            zero -> assertThat(zero).contains("the other ranks have gone on without rank 0"),
            other -> assertThat(other).isEqualTo("true"),
            other -> assertThat(other).isEqualTo("true"));
  }

  /** Rank 3 has no connection to rank 0 yet, and needs one once rank 2 has gone. */
  @Test
  void aRankWithNoDescriptorsLeftTakesNobodyForDead() throws IOException {
    List<String> lines = job("8").ulimit("-n 256").run(0, Rank.class, "starve");

    assertThat(lines).hasSize(7).contains("false").doesNotContain("true");
  }

  private static ProcessJob job(String nodes) {
    return new ProcessJob(nodes).settings("JCCL_NET=tcp JCCL_LIVENESS_TIMEOUT=2");
  }

  static final class Rank {
    static void main(String[] args) throws Exception {
      try (Communicator comm = Communicator.connect()) {
        comm.agree(true);
        try {
          switch (args[0]) {
            case "suspend" -> suspend(comm);
            case "stop" -> stop(comm);
            default -> starve(comm);
          }
        } catch (JcclException e) {
          IO.println(e.getMessage());
        }
        comm.abort("the test is over");
      }
    }

    private static void suspend(Communicator comm) {
      long[] pids = new long[comm.size()];
      comm.allGather(Buffer.of(new long[] {ProcessHandle.current().pid()}), Buffer.of(pids));
      String all = LongStream.of(pids).mapToObj(Long::toString).collect(joining(" "));
      if (comm.rank() == 0) {
        Signals.shell("kill -STOP %s; sleep 3; kill -CONT %1$s; sleep 0.6".formatted(all));
      }
      comm.barrier();
      IO.println(comm.agree(comm.failure().isEmpty()));
    }

    /** Rank 0's vote would make the answer false. */
    private static void stop(Communicator comm) {
      if (comm.rank() == 0) {
        Signals.shell("kill -STOP $PPID; sleep 4; kill -CONT $PPID");
      }
      IO.println(comm.agree(comm.rank() != 0));
    }

    private static void starve(Communicator comm) throws Exception {
      // Classes cannot be loaded without descriptors, so all that can be is used once before.
      comm.shrink().close();
      comm.barrier();
      List<AutoCloseable> hoard = new ArrayList<>();
      try {
        while (comm.rank() == 3) {
          hoard.add(new FileInputStream("/dev/null"));
        }
      } catch (IOException _) {
        // There are none left.
      }
      comm.barrier();
      if (comm.rank() != 2) {
        try {
          IO.println(comm.agree(comm.rank() != 0));
        } finally {
          for (AutoCloseable file : hoard) {
            file.close();
          }
        }
      }
    }
  }
}
