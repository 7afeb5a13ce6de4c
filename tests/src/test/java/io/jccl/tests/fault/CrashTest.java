package io.jccl.tests.fault;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.JcclException;
import io.jccl.RankFailedException;
import io.jccl.ReduceOp;
import io.jccl.parallel.Codec;
import io.jccl.parallel.RemoteCallException;
import io.jccl.parallel.RemoteCalls;
import io.jccl.parallel.RemoteFunction;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What no signature declares: checked exceptions from other JVM languages, and a full heap. */
class CrashTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOperatorThatThrowsACheckedExceptionFailsAllRanks(boolean asynchronous) {
    ReduceOp op = ReduceOp.commutative("odd", DataType.INT32, (_, _, _) -> throwUndeclared());
    try (ThreadJob job = ThreadJob.of("aab")) {
      List<Throwable> failures =
          job.attempt(
              comm -> {
                if (asynchronous) {
                  comm.async().allReduce(Buffer.of(new int[9]), op).await();
                } else {
                  comm.allReduce(Buffer.of(new int[9]), op);
                }
              });
      assertThat(failures)
          .hasOnlyElementsOfType(RankFailedException.class)
          .allMatch(e -> e.getMessage().contains("TimeoutException: undeclared"));
    }
  }

  @Test
  void aRemoteFunctionThatThrowsACheckedExceptionFailsItsCall() {
    RemoteFunction<String, String> odd =
        RemoteFunction.of("odd", Codec.STRING, Codec.STRING, _ -> throwUndeclared());
    ThreadJob job = ThreadJob.of("aa");
    job.run(
        comm -> {
          RemoteCalls calls = RemoteCalls.open(comm, List.of(odd));
          assertThatThrownBy(() -> calls.call(1 - comm.rank(), odd, "").get(30, SECONDS))
              .hasCauseInstanceOf(RemoteCallException.class)
              .hasMessageContaining("undeclared");
          calls.close();
        });
    job.close();
  }

  @Test
  void aHeapThatIsFullForAMomentEndsTheJobAlikeOnAllRanks() throws Exception {
    List<String> lines =
        new ProcessJob("2")
            .environment("_JAVA_OPTIONS", "-Xmx32m -XX:-UseSerialGC -XX:+UseG1GC")
            .run(0, Rank.class);
    assertThat(lines).hasSize(2).containsOnly(lines.getFirst());
    assertThat(lines.getFirst()).isIn("went on", "failed");
  }

  @SuppressWarnings("unchecked")
  private static <R, T extends Throwable> R throwUndeclared() throws T {
    throw (T) new TimeoutException("undeclared");
  }

  static final class Rank {
    private static Object[] ballast;

    static void main() throws InterruptedException {
      try (Communicator comm = Communicator.connect()) {
        comm.barrier();
        Thread.sleep(100);
        if (comm.rank() == 1) {
          // Linking a first call takes heap too.
          long start = System.nanoTime();
          fillHeap();
          for (start = System.nanoTime(); System.nanoTime() - start < 400_000_000; ) {
            fillHeap();
          }
          ballast = null;
        }
        for (int i = 0; i < 1000; i++) {
          comm.allReduce(Buffer.of(new int[1]), ReduceOp.SUM);
        }
      } catch (JcclException e) {
        IO.println(e.getMessage().contains("OutOfMemoryError") ? "failed" : e.getMessage());
        return;
      }
      IO.println("went on");
    }

    private static void fillHeap() {
      for (int bytes = 1 << 18; bytes > 0; bytes /= 64) {
        try {
          while (true) {
            ballast = new Object[] {ballast, new byte[bytes]};
          }
        } catch (OutOfMemoryError _) {
          // Smaller pieces fill what is left.
        }
      }
    }
  }
}
