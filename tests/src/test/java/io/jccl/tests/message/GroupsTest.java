package io.jccl.tests.message;

import static io.jccl.Messages.NOBODY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Grid;
import io.jccl.MismatchException;
import io.jccl.tests.job.ThreadJob;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Communicators of some ranks, and grids. */
class GroupsTest {
  @Test
  void listsAndNodesMakeCommunicatorsBetweenWhichRanksTranslate() {
    try (ThreadJob job = ThreadJob.of("abab");
        ThreadJob stranger = ThreadJob.of("a")) {
      job.run(
          comm -> {
            Optional<Communicator> chosen = comm.select(3, 0, 2);
            assertThat(chosen.isPresent()).isEqualTo(comm.rank() != 1);
            try (Communicator some = chosen.orElse(null);
                Communicator node = comm.splitByNode()) {
              assertThat(gather(node, comm.rank()))
                  .containsExactly(comm.rank() % 2, comm.rank() % 2 + 2);
              if (some != null) {
                assertThat(gather(some, comm.rank())).containsExactly(3, 0, 2);
                assertThat(some.translate(0, comm)).hasValue(3);
                assertThat(comm.translate(1, some)).isEmpty();
                assertThat(node.translate(1, some)).hasValue(comm.rank() == 3 ? 0 : 2);
              }
            }
            assertThatIllegalArgumentException()
                .isThrownBy(() -> comm.translate(0, stranger.rank(0)));
          });
    }
  }

  @Test
  void listsWithOneHashMakeTwoGroups() {
    assertThat(List.of(0, 33)).hasSameHashCodeAs(List.of(1, 2));
    try (ThreadJob job = ThreadJob.of("a".repeat(34), config -> config.bufferMegabytes(1))) {
      job.run(
          comm -> {
            int[] list = comm.rank() % 33 == 0 ? new int[] {0, 33} : new int[] {1, 2};
            int[] members = new int[2];
            Optional<Communicator> made = comm.select(list);
            assertThat(made.isPresent()).isEqualTo(comm.rank() < 3 || comm.rank() == 33);
            if (made.isPresent()) {
              try (Communicator group = made.get()) {
                group.allGather(Buffer.of(new int[] {comm.rank()}), Buffer.of(members));
              }
              assertThat(members).isEqualTo(list);
            }
          });
    }
  }

  @Test
  void nobodyWaitsForAMemberThatPassedAnotherList() {
    try (ThreadJob job = ThreadJob.of("aaaa")) {
      List<Throwable> failures = job.attempt(comm -> comm.select(0, comm.rank() == 2 ? 3 : 1, 2));
      assertThat(failures.subList(0, 3)).hasOnlyElementsOfType(MismatchException.class);
      assertThat(failures.get(3)).isNull();
    }
  }

  @Test
  void aBadListIsNamed() {
    try (ThreadJob job = ThreadJob.of("aa")) {
      job.run(
          comm -> {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> comm.select(0, 0))
                .withMessageContaining("[0, 0] must be different ranks");
            assertThatThrownBy(() -> comm.select(comm.rank(), 1 - comm.rank()))
                .isInstanceOf(MismatchException.class);
            comm.barrier();
          });
    }
  }

  @Test
  void aGridKnowsItsNeighboursAndItsRows() {
    try (ThreadJob job = ThreadJob.of("aaabbb")) {
      job.run(
          comm -> {
            Grid grid = Grid.balanced(comm, 2).periodic(1);
            int rank = comm.rank();
            assertThat(grid.extents()).containsExactly(3, 2);
            assertThat(grid.coordinates()).containsExactly(rank / 2, rank % 2);
            assertThat(grid.shift(0, -1)).isEqualTo(rank < 2 ? NOBODY : rank - 2);
            assertThat(grid.shift(1, -3)).isEqualTo(rank ^ 1);

            Grid column = grid.subGrid(0);
            try (Communicator ranks = column.communicator()) {
              assertThat(gather(ranks, rank)).containsExactly(rank % 2, rank % 2 + 2, rank % 2 + 4);
              assertThat(column.isPeriodic(0)).isFalse();
            }
            assertThat(Grid.balanced(comm, 3).extents()).containsExactly(3, 2, 1);
            assertThatIllegalArgumentException()
                .isThrownBy(() -> Grid.of(comm, 2, 2))
                .withMessage("6 ranks do not make a grid of [2, 2].");
          });
    }
  }

  private static int[] gather(Communicator comm, int value) {
    int[] all = IntStream.range(0, comm.size()).toArray();
    comm.allGather(Buffer.of(new int[] {value}), Buffer.of(all));
    return all;
  }
}
