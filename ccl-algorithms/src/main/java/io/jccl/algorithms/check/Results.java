package io.jccl.algorithms.check;

import io.jccl.Collective;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.InvalidScheduleException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds the ranks' outputs to what their collective promises. */
final class Results {
  private final List<Blocks> ranks;
  private final List<Memory> memories;
  private final boolean strict;

  /** Entry r is the hash of the contributions of the ranks below r. */
  private final long[] below;

  private final Map<Integer, Long> treeOfBlock = new HashMap<>();

  private record Range(int from, int to) {}

  Results(List<Blocks> ranks, List<Memory> memories, boolean strict) {
    this.ranks = ranks;
    this.memories = memories;
    this.strict = strict;
    this.below = new long[ranks.size() + 1];
    for (int rank = 0; rank < ranks.size(); rank++) {
      below[rank + 1] = below[rank] + Term.hash(rank);
    }
  }

  void check() {
    for (Blocks blocks : ranks) {
      for (int id : blocks.outputs()) {
        check(blocks, id, memories.get(blocks.rank()).output(id));
      }
    }
  }

  private void check(Blocks blocks, int id, Term term) {
    if (term.block() != id || term.form() != Form.RESULT) {
      throw invalid(blocks, id, "holds %s block %s".formatted(term.form(), term.block()));
    }
    Range expected = contributors(blocks, id);
    if (term.contributions() != below[expected.to] - below[expected.from]) {
      throw invalid(blocks, id, wrongContribution(term, expected));
    }
    if (strict && term.nextInOrder() != expected.to) {
      throw invalid(blocks, id, "is not the fold in rank order");
    }
    if (blocks.collective() == Collective.ALL_REDUCE
        && treeOfBlock.computeIfAbsent(id, _ -> term.tree()) != term.tree()) {
      throw invalid(blocks, id, "is reduced in another order than on rank 0");
    }
  }

  private static Range contributors(Blocks blocks, int id) {
    return switch (blocks.collective()) {
      case BARRIER, ALL_REDUCE, REDUCE, REDUCE_SCATTER -> new Range(0, blocks.size());
      case SCAN -> new Range(0, blocks.rank() + 1);
      case EXCLUSIVE_SCAN -> new Range(0, blocks.rank());
      case BROADCAST, SCATTER -> only(blocks.root());
      case ALL_GATHER, GATHER -> only(blocks.ownerOf(id));
      case ALL_TO_ALL -> only(blocks.outputIndex(id));
    };
  }

  private static Range only(int rank) {
    return new Range(rank, rank + 1);
  }

  private String wrongContribution(Term term, Range expected) {
    int[] times = term.timesByRank(ranks.size());
    int rank = 0;
    while (times[rank] == (rank >= expected.from && rank < expected.to ? 1 : 0)) {
      rank++;
    }
    return "has the contribution of rank %s %s times".formatted(rank, times[rank]);
  }

  private static InvalidScheduleException invalid(Blocks blocks, int id, String fault) {
    return new InvalidScheduleException(
        "On rank %s, block %s %s.".formatted(blocks.rank(), id, fault));
  }
}
