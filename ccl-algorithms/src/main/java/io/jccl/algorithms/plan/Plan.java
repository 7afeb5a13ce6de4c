package io.jccl.algorithms.plan;

import io.jccl.Collective;
import io.jccl.algorithms.flat.Group;
import io.jccl.algorithms.flat.Step;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.ScheduleBuilder;
import io.jccl.algorithms.schedule.Slicing;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One way to do a collective on one hierarchy: the same on all ranks, immutable, and cheap to make.
 * Each rank turns it into its own schedule.
 */
public abstract class Plan {
  /** The name, in {@code JCCL_ALGO}, of leaving a level to the selector. */
  public static final String AUTOMATIC = "NA";

  final Hierarchy hierarchy;

  /** What the algorithms are asked for. */
  final Collective base;

  private final Collective collective;

  Plan(Collective collective, Hierarchy hierarchy) {
    this.collective = collective;
    this.hierarchy = hierarchy;
    this.base = baseOf(collective);
  }

  static Collective baseOf(Collective collective) {
    return switch (collective) {
      case BARRIER -> Collective.ALL_REDUCE;
      case EXCLUSIVE_SCAN -> Collective.SCAN;
      default -> collective;
    };
  }

  /** Returns a description for people, unique among the plans for one call. */
  public abstract String label();

  /** Returns the name of the algorithm at one of the hierarchy's {@link Hierarchy#levels}. */
  public abstract String nameAt(int level);

  /** Returns the critical path, in order. */
  public abstract List<Phase> phases();

  /** Returns the number of slices in the vector or, if it has parts, in each rank's part. */
  abstract int slices();

  abstract void write(ScheduleBuilder schedule);

  Slicing slicing() {
    return Slicing.even(slices());
  }

  int extraVersions() {
    return 0;
  }

  /** Returns whether reductions are the fold in rank order. */
  public boolean foldsInRankOrder() {
    return false;
  }

  /** Returns whether no rank needs the length of a block that it neither owns nor ends with. */
  public boolean isDirect() {
    return false;
  }

  public final Collective collective() {
    return collective;
  }

  public final Hierarchy hierarchy() {
    return hierarchy;
  }

  /** Returns the number of blocks in the vector. */
  public final int blockCount() {
    return Blocks.isPerRank(collective) ? hierarchy.size() * slices() : slices();
  }

  /** Returns a bound on every rank's scratch slots, from which all derive the same chunk size. */
  public final long scratchSlotLimit() {
    return blockCount() * (3L + extraVersions());
  }

  /** Returns a bound on the blocks that any rank sends and receives in one round. */
  public final long messageBlockLimit() {
    // Beyond the critical path, a rank may stand in for others or hand a scan on.
    long blocks = 2L * blockCount();
    for (Phase phase : phases()) {
      for (Step step : phase.steps()) {
        long each = (long) Math.ceil(blockCount() * phase.fraction() * step.fraction());
        blocks += 2L * (step.relayed() ? 1 : step.repeats()) * step.peers() * Math.max(1, each);
      }
    }
    return blocks;
  }

  /** Returns a bound on the blocks in any one message of any rank. */
  public final int longestMessageLimit() {
    // The steps describe every rank's messages only where all ranks have like places.
    int regularSize = hierarchy.levels().stream().map(hierarchy::width).reduce(1, (a, b) -> a * b);
    if (regularSize != hierarchy.size() && !(this instanceof Flat)) {
      return blockCount();
    }
    double fraction = 0;
    for (Phase phase : phases()) {
      for (Step step : phase.steps()) {
        fraction = Math.max(fraction, phase.fraction() * step.fraction());
      }
    }
    return Math.max(1, (int) Math.ceil(blockCount() * fraction - 1e-9));
  }

  /** Returns this plan as a {@code JCCL_ALGO} value. */
  public final String choice() {
    return IntStream.rangeClosed(0, Math.max(1, hierarchy.levels().getLast()))
        .mapToObj(
            level ->
                "level%s:%s"
                    .formatted(
                        level, hierarchy.levels().contains(level) ? nameAt(level) : AUTOMATIC))
        .collect(Collectors.joining(";"));
  }

  /** Builds one rank's schedule. */
  public final Schedule schedule(int rank, int root, boolean inPlace) {
    int size = hierarchy.size();
    var blocks = new Blocks(collective, size, rank, root, inPlace, slicing());
    var schedule = new ScheduleBuilder(blocks);
    write(schedule);
    if (collective == Collective.EXCLUSIVE_SCAN) {
      if (rank + 1 < size) {
        schedule.send(rank + 1, blocks.all());
      }
      if (rank > 0) {
        schedule.receive(rank - 1, blocks.all());
      }
    }
    return schedule.build();
  }

  /** Returns this rank's node as a group. */
  final Group ownNode(int rank) {
    return Group.of(hierarchy.counterparts(0, rank), rank);
  }

  @Override
  public final String toString() {
    return collective + " by " + label();
  }
}
