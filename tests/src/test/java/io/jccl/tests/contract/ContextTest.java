package io.jccl.tests.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.MismatchException;
import io.jccl.RankFailedException;
import io.jccl.tests.job.ThreadJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the communicators of one connect have in common, and what they have not. */
class ContextTest {
  @Test
  void anAbortLeavesOtherCommunicatorsAloneButAbortAllDoesNot() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          world -> {
            try (Communicator first = world.duplicate();
                Communicator second = world.duplicate()) {
              world.barrier();
              if (world.rank() == 2) {
                first.abort("one");
              }
              assertThatThrownBy(first::barrier).hasMessageEndingWith("aborted: one");
              second.barrier();
              assertThat(first.failure()).containsInstanceOf(RankFailedException.class);
              assertThat(second.failure()).isEmpty();
              world.agree(true);
              if (world.rank() == 0) {
                first.abortAll("all");
              }
              assertThatThrownBy(second::barrier).hasMessageEndingWith("aborted: all");
              assertThatThrownBy(world::barrier).hasMessageEndingWith("aborted: all");
              assertThat(first.failure().orElseThrow()).hasMessageEndingWith("aborted: one");
            }
          });
    }
  }

  @Test
  void anErrorGivesTheNameAndBothNumbersOfARank() {
    try (ThreadJob job = ThreadJob.of("aaaa")) {
      job.run(
          world -> {
            try (Communicator half = world.split(world.rank() / 2, 0).orElseThrow()) {
              assertThat(world.name()).isEqualTo("world");
              assertThatIllegalArgumentException().isThrownBy(() -> half.setName("a\nb"));
              half.setName("data");
              if (world.rank() == 2) {
                half.abort("why");
              } else if (world.rank() == 3) {
                assertThatThrownBy(half::barrier)
                    .hasMessageContaining("on communicator \"data\": rank 0 (rank 2 of the job, ");
              }
            }
          });
    }
  }

  @Test
  void theLocalRankIsThePlaceOnTheNode() {
    try (ThreadJob job = ThreadJob.of("abaab")) {
      job.run(
          comm -> {
            assertThat(comm.localRank()).isEqualTo(new int[] {0, 0, 1, 2, 1}[comm.rank()]);
            assertThat(comm.localSize()).isEqualTo(new int[] {3, 2, 3, 3, 2}[comm.rank()]);
          });
    }
  }

  @Test
  void aGroupIsMadeByItsRanksAloneWhileTheOthersAreInACall() {
    try (ThreadJob job = ThreadJob.of("aabbb")) {
      job.run(
          world -> {
            for (int[] members : new int[][] {{4, 0, 3, 2}, {2, 4}, {0}, {4, 0, 3, 2}}) {
              if (IntStream.of(members).anyMatch(member -> member == world.rank())) {
                try (Communicator group = world.group(members)) {
                  int[] all = new int[members.length];
                  group.allGather(Buffer.of(new int[] {world.rank()}), Buffer.of(all));
                  assertThat(all).isEqualTo(members);
                }
              }
            }
            world.barrier();
          });
    }
  }

  @Test
  void aGroupNeedsOneGoodList() {
    try (ThreadJob job = ThreadJob.of("aab")) {
      job.run(
          world -> {
            int self = world.rank();
            for (int[] bad : new int[][] {{}, {self, self}, {self, 3}, {(self + 1) % 3}}) {
              assertThatIllegalArgumentException().isThrownBy(() -> world.group(bad));
            }
            assertThatThrownBy(
                    () -> world.group(self == 2 ? new int[] {0, 2, 1} : new int[] {0, 1, 2}))
                .isInstanceOf(MismatchException.class)
                .hasMessageContainingAll("[0, 1, 2]", "[0, 2, 1]");
          });
    }
  }

  @Test
  void aSecondRankOneIsToldThatTheJobHasStarted(@TempDir Path directory) throws IOException {
    try (ThreadJob job = ThreadJob.of("aa", config -> config.rendezvous(directory.toString()))) {
      assertThatThrownBy(
              () -> Communicator.connect(ThreadJob.config(1, 2, directory.toString()).build()))
          .hasMessageContainingAll("has started", "rank 1 (", "To join it");
      job.run(Communicator::barrier);
    }
  }
}
