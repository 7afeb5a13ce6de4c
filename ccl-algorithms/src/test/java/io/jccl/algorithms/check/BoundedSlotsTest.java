package io.jccl.algorithms.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.PlansByLabel;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.InvalidScheduleException;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.ScheduleBuilder;
import io.jccl.algorithms.schedule.Slicing;
import io.jccl.algorithms.schedule.Stage;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BoundedSlotsTest {
  @Test
  void twoRanksMaySendAsManyMessagesAsThereAreSlotsBeforeTheyReceive() {
    assertThatCode(() -> Checker.check(exchange(Stage.SLOTS), false)).doesNotThrowAnyException();
    assertThatThrownBy(() -> Checker.check(exchange(Stage.SLOTS + 1), false))
        .isInstanceOf(InvalidScheduleException.class)
        .hasMessage("Deadlock with 4 slots to a peer: stage 4 of rank 0 never ends.");
  }

  /** A stage is written as its receives, its moves and its sends. */
  @ParameterizedTest
  @CsvSource({
    "ALL_REDUCE, mesh (one shot), 0/1/3 3/1/0",
    "ALL_REDUCE, mesh,            0/3/3 3/1/3 3/3/0",
    "ALL_REDUCE, ring,            0/1/1 1/1/1 1/1/1 1/1/1 1/1/1 1/1/1 1/1/0",
    "ALL_TO_ALL, mesh,            0/3/3 3/4/0",
    "ALL_TO_ALL, pairwise,        0/2/2 2/3/1 1/2/0"
  })
  void messagesShareAFenceAndAResultIsSentAsItIsMade(
      Collective collective, String label, String stages) {
    Schedule schedule =
        PlansByLabel.find(collective, Hierarchy.ofNodes(4), label).schedule(1, 0, false);
    assertThat(Stage.of(schedule))
        .map(s -> s.receives().size() + "/" + s.moves().size() + "/" + s.sends().size())
        .containsExactly(stages.split(" "));
  }

  /** Returns an allGather on two ranks, each of which sends all its slices and then receives. */
  private static List<Schedule> exchange(int slices) {
    return List.of(exchange(0, slices), exchange(1, slices));
  }

  private static Schedule exchange(int rank, int slices) {
    var blocks = new Blocks(Collective.ALL_GATHER, 2, rank, 0, true, Slicing.even(slices));
    var builder = new ScheduleBuilder(blocks);
    Arrays.stream(blocks.partOf(rank)).forEach(id -> builder.send(1 - rank, new int[] {id}));
    Arrays.stream(blocks.partOf(1 - rank)).forEach(id -> builder.receive(1 - rank, new int[] {id}));
    return builder.build();
  }
}
