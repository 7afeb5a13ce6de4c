package io.jccl.tests.fault;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.ReduceOp;
import io.jccl.tests.cli.Command;
import io.jccl.tests.collective.RandomCalls;
import io.jccl.tests.job.ProcessJob;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes that join a running job. */
class GrowthTest {
  private static final String SECRET = "the job's secret";

  @TempDir Path directory;
  private String rendezvous;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void joinersComeAfterTheOldRanksEvenOnceRankZeroIsGone(boolean onPort) throws Exception {
    try (ThreadJob job = start("aab", onPort)) {
      job.run(
          comm -> {
            // A barrier could still be under way on another rank, and fail with the abort.
            assertThat(comm.agree(true)).isTrue();
            if (comm.rank() == 0) {
              comm.abort("it has been evicted");
              comm.close();
              return;
            }
            try (Communicator rest = withoutFirst(comm)) {
              var joiners =
                  comm.rank() == 1
                      ? CompletableFuture.allOf(
                          join("a", GrowthTest::work), join("c", GrowthTest::work))
                      : CompletableFuture.completedFuture(null);
              try (Communicator grown = growOnceAsked(rest, 2)) {
                assertThat(grown.size()).isEqualTo(4);
                assertThat(grown.rank()).isEqualTo(rest.rank());
                assertThat(comm.translate(2, grown)).hasValue(1);
                assertThat(grown.translate(3, comm)).isEmpty();
                work(grown);
                rest.barrier();
              }
              joiners.get(60, SECONDS);
            }
          });
    }
  }

  @Test
  void withNobodyAskingTheRanksStayTheSame() throws Exception {
    try (ThreadJob job = start("ab", false)) {
      job.run(
          comm -> {
            assertThat(comm.joinRequests()).isZero();
            try (Communicator same = comm.grow()) {
              assertThat(same.size()).isEqualTo(2);
              work(same);
            }
          });
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStrangerAndOtherSettingsAreKeptOut(boolean onPort) throws Exception {
    try (ThreadJob job = start("ab", onPort)) {
      Config.Builder stranger = config("a").secret("a guess").connectTimeout(Duration.ofSeconds(1));
      var refused = onThread(() -> Communicator.join(stranger.build()).close());
      var odd = onThread(() -> Communicator.join(config("a").bufferMegabytes(3).build()).close());
      job.run(
          comm -> {
            do {
              try (Communicator same = comm.grow()) {
                assertThat(same.size()).isEqualTo(2);
              }
            } while (!comm.agree(refused.isDone() && odd.isDone()));
          });
      assertThatThrownBy(refused::join)
          .cause()
          .isInstanceOf(JcclException.class)
          .hasMessageContaining("SECRET");
      assertThatThrownBy(odd::join).hasMessageContainingAll("JCCL_BUFFSIZE", "3");
    }
  }

  @Test
  void withoutAJobJoiningTimesOut() {
    rendezvous = directory.toString();
    Config config = config("a").connectTimeout(Duration.ofMillis(200)).build();
    assertThatThrownBy(() -> Communicator.join(config))
        .isInstanceOf(JcclTimeoutException.class)
        .hasMessageContaining("call grow");
    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"KILL", "STOP"})
  void aJoinerThatDiesOrStallsAfterAskingHarmsNobody(String signal) throws Exception {
    try (ThreadJob job = start("ab", false)) {
      Process joiner = Command.of(ProcessJob.java(Joiner.class, rendezvous).toArray()).start();
      try {
        job.run(comm -> awaitRequests(comm, 1));
        Signals.shell("kill -%s %s".formatted(signal, joiner.pid()));
        job.run(
            comm -> {
              try (Communicator same = comm.grow()) {
                assertThat(same.size()).isEqualTo(2);
                assertThat(same.joinRequests()).isZero();
                work(same);
              }
            });
      } finally {
        joiner.destroyForcibly();
      }
    }
  }

  @Test
  void aFailedCommunicatorDoesNotGrow() throws Exception {
    try (ThreadJob job = start("aab", false)) {
      job.run(Communicator::barrier);
      job.rank(2).abort("for the test");
      assertThat(job.attempt(Communicator::grow)).hasOnlyElementsOfType(JcclException.class);
    }
  }

  private static Communicator withoutFirst(Communicator comm) {
    assertThatThrownBy(comm::barrier).isInstanceOf(JcclException.class);
    return comm.shrink();
  }

  private static Communicator growOnceAsked(Communicator comm, int joiners)
      throws InterruptedException {
    awaitRequests(comm, joiners);
    return comm.grow();
  }

  /** The job's deadline ends this wait. */
  private static void awaitRequests(Communicator comm, int joiners) throws InterruptedException {
    while (!comm.agree(comm.joinRequests() == joiners)) {
      Thread.sleep(10);
    }
  }

  private static void work(Communicator comm) {
    var random = new Random(1);
    IntStream.range(0, 20).forEach(_ -> RandomCalls.next(comm, random));
    int[] ranks = {1};
    comm.allReduce(Buffer.of(ranks), ReduceOp.SUM);
    assertThat(ranks).containsExactly(comm.size());
  }

  private ThreadJob start(String layout, boolean onPort) throws IOException {
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      rendezvous = onPort ? "127.0.0.1:" + free.getLocalPort() : directory.toString();
    }
    return ThreadJob.of(layout, config -> config.rendezvous(rendezvous).secret(SECRET));
  }

  private CompletableFuture<Void> join(String node, Consumer<Communicator> action) {
    return onThread(
        () -> {
          try (Communicator comm = Communicator.join(config(node).build())) {
            assertThat(comm.rank()).isGreaterThan(1);
            action.accept(comm);
          }
        });
  }

  private static CompletableFuture<Void> onThread(Runnable task) {
    return CompletableFuture.runAsync(task, Thread.ofPlatform().daemon()::start);
  }

  private Config.Builder config(String node) {
    return Joiner.config(rendezvous).nodeId(node);
  }

  /** A process that asks to join. */
  static final class Joiner {
    static void main(String[] args) {
      Communicator.join(config(args[0]).build()).close();
    }

    static Config.Builder config(String rendezvous) {
      return Config.builder()
          .rendezvous(rendezvous)
          .secret(SECRET)
          .interfaceAddress("127.0.0.1")
          .network("tcp")
          .connectTimeout(Duration.ofSeconds(60))
          .callTimeout(Duration.ofSeconds(60));
    }
  }
}
