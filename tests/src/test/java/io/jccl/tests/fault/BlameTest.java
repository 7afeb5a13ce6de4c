package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.RankFailedException;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures whose first symptom points at the wrong rank, or at none. */
class BlameTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRankThatIsInterruptedAsItMapsAPeersBufferIsTheOneThatFailed(boolean asMessage) {
    try (ThreadJob job = ThreadJob.of("aa")) {
      List<Throwable> failures =
          job.attempt(
              comm -> {
                Buffer data = comm.allocate(DataType.INT8, 8 << 20);
                if (comm.rank() == 1) {
                  Thread.sleep(200);
                  Thread.currentThread().interrupt();
                }
                if (!asMessage) {
                  comm.broadcast(data, 0);
                } else if (comm.rank() == 0) {
                  comm.send(data, 1, 0);
                } else {
                  comm.receive(data, 0, 0);
                }
                comm.receive(data, 1 - comm.rank(), 1);
              });
      assertThat(failures)
          .allSatisfy(
              failure ->
                  assertThat(failure)
                      .hasMessageContaining("interrupted")
                      .isInstanceOfSatisfying(
                          RankFailedException.class,
                          e -> assertThat(e.failedRanks()).containsExactly(1)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "2"})
  void aDeathDuringASplitIsThatOfItsRank(String victim) throws Exception {
    assertThat(new ProcessJob("3").run(9, Splitter.class, victim))
        .containsExactly("[" + victim + "]", "[" + victim + "]");
  }

  static final class Splitter {
    static void main(String[] args) {
      try (Communicator comm = Communicator.connect()) {
        comm.duplicate().close();
        if (comm.rank() == Integer.parseInt(args[0])) {
          Thread splitting = Thread.currentThread();
          Thread.ofPlatform().start(() -> haltOnceInSetup(splitting));
        }
        while (true) {
          comm.duplicate().close();
        }
      } catch (JcclException e) {
        IO.println(e instanceof RankFailedException failed ? failed.failedRanks() : e);
      }
    }

    private static void haltOnceInSetup(Thread thread) {
      while (!List.of(thread.getStackTrace()).toString().contains("CommunicatorFactory")) {
        LockSupport.parkNanos(200_000);
      }
      Runtime.getRuntime().halt(9);
    }
  }
}
