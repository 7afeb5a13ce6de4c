package io.jccl.tests.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.ReduceOp;
import io.jccl.Store;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Ranks meet, and join, through a program's own store. */
class StoreTest {
  private final Map<String, String> values = new ConcurrentHashMap<>();
  private final AtomicInteger outages = new AtomicInteger();
  private final Store store =
      new Store() {
        @Override
        public void put(String key, String value) throws IOException {
          requireUp();
          assertThat(key + "\n" + value).matches("[!-~]{1,255}\n[!-~]{1,255}");
          values.put(key, value);
        }

        @Override
        public Optional<String> get(String key) throws IOException {
          requireUp();
          return Optional.ofNullable(values.get(key));
        }
      };

  @Test
  void aJobMeetsThroughWhatAKilledOneLeftAndLeavesNoSecret() {
    Map<String, String> left;
    try (ThreadJob job = ThreadJob.of("aab", config -> config.store(store).secret("given"))) {
      job.run(comm -> assertThat(sumOfOnes(comm)).isEqualTo(3));
      left = Map.copyOf(values);
    }
    assertThat(left.values()).singleElement().asString().doesNotContain("given");
    assertThat(values.values()).containsOnly("withdrawn");

    values.putAll(left);
    outages.set(20);
    try (ThreadJob job = ThreadJob.of("ab", config -> config.store(store))) {
      job.run(comm -> assertThat(sumOfOnes(comm)).isEqualTo(2));
    }
  }

  @Test
  void severalJoinAtOnce() {
    ThreadJob.rethrow(
        ThreadJob.inParallel(
            5,
            index -> {
              Config config = config(index % 2, 2).build();
              Communicator comm =
                  index < 2 ? Communicator.connect(config) : Communicator.join(config);
              while (comm.size() < 5) {
                Communicator grown = comm.grow();
                comm.close();
                comm = grown;
              }
              assertThat(sumOfOnes(comm)).isEqualTo(5);
              comm.close();
            }));
    assertThat(values.values()).containsOnly("withdrawn");
  }

  @Test
  void aStoreThatStaysDownIsNamedOnEveryRank() {
    outages.set(Integer.MAX_VALUE);
    assertThat(
            ThreadJob.inParallel(
                2,
                rank ->
                    Communicator.connect(
                        config(rank, 2).connectTimeout(Duration.ofMillis(300)).build())))
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(JcclTimeoutException.class)
                    .hasMessageContainingAll("the store's key", "the service is down"));
  }

  @Test
  void aMistakeInTheStoreEndsTheConnect() {
    Store broken =
        new Store() {
          @Override
          public void put(String key, String value) {}

          @Override
          public Optional<String> get(String key) {
            throw new IllegalStateException("closed");
          }
        };
    assertThatThrownBy(() -> Communicator.connect(config(1, 2).store(broken).build()))
        .isInstanceOf(JcclException.class)
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  private void requireUp() throws IOException {
    if (outages.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      throw new IOException("the service is down");
    }
  }

  private Config.Builder config(int rank, int size) {
    return ThreadJob.config(rank, size, "/nowhere").store(store).build().toBuilder();
  }

  private static int sumOfOnes(Communicator comm) {
    int[] sum = {1};
    comm.allReduce(Buffer.of(sum), ReduceOp.SUM);
    return sum[0];
  }
}
