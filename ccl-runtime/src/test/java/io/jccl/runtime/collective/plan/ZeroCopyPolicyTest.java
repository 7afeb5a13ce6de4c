package io.jccl.runtime.collective.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.Plans;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Schedule;
import java.util.List;
import org.junit.jupiter.api.Test;

class ZeroCopyPolicyTest {
  @Test
  void anInputAlwaysGoesWithNoCopyAndAResultOnlyFromALargeBuffer() {
    assertThat(leastBuffers(Collective.ALL_REDUCE, false))
        .containsExactly(0L, ZeroCopyPolicy.UNCACHED_BYTES);
  }

  @Test
  void anInputThatTheCallOverwritesIsAlwaysCopied() {
    assertThat(leastBuffers(Collective.ALL_REDUCE, true))
        .containsExactly(ZeroCopyPolicy.NEVER, ZeroCopyPolicy.UNCACHED_BYTES);
  }

  @Test
  void anInputThatACallInPlaceLeavesAloneGoesWithNoCopy() {
    assertThat(leastBuffers(Collective.REDUCE_SCATTER, true)).containsExactly(0L);
    assertThat(leastBuffers(Collective.ALL_GATHER, true)).containsExactly(0L);
  }

  /** Returns the answer for each send of a ring of two ranks. */
  private static List<Long> leastBuffers(Collective collective, boolean inPlace) {
    Schedule schedule =
        Plans.candidates(collective, Hierarchy.ofNodes(2)).stream()
            .filter(plan -> plan.label().equals("ring"))
            .findFirst()
            .orElseThrow()
            .schedule(0, 0, inPlace);
    return schedule.operations().stream()
        .filter(operation -> operation.target() instanceof Remote)
        .map(new ZeroCopyPolicy(schedule)::leastBuffer)
        .toList();
  }
}
