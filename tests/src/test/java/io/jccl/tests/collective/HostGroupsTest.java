package io.jccl.tests.collective;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CallGroup;
import io.jccl.ReduceOp;
import org.junit.jupiter.api.Test;

class HostGroupsTest extends GroupsContract {
  HostGroupsTest() {
    super(null);
  }

  @Test
  void smallCallsOfOneKindTravelAsOne() {
    run(
        "ab",
        rank -> {
          CallGroup group = rank.calls().callGroup();
          for (int i = 0; i < 20; i++) {
            group.allReduce(rank.of(i), ReduceOp.SUM).broadcast(rank.of(i, i), 1);
          }
          long before = rank.comm().counters().calls();
          group.run();
          assertThat(rank.comm().counters().calls() - before).as("the group and two").isEqualTo(3);
        });
  }
}
