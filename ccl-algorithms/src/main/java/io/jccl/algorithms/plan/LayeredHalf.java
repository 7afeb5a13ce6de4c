package io.jccl.algorithms.plan;

import io.jccl.Collective;
import io.jccl.algorithms.flat.Algorithm;
import io.jccl.algorithms.flat.Group;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.ScheduleBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One half of an allreduce. Reduce-scatter sorts the blocks by their owners' digits, lowest level
 * first; all-gather is its mirror. A rank outside the lanes deals with its leader for its own part.
 */
final class LayeredHalf extends Layered {
  LayeredHalf(Collective collective, Hierarchy hierarchy, List<Algorithm> algorithms) {
    super(collective, hierarchy, algorithms);
  }

  @Override
  void write(ScheduleBuilder schedule) {
    boolean gathers = base == Collective.ALL_GATHER;
    if (gathers) {
      Leaders.entrustParts(schedule, hierarchy.ringOrder(), hierarchy::leaderOf);
    }
    List<Group> groups = groupsOf(schedule.blocks());
    for (int i = 0; i < groups.size(); i++) {
      int tier = gathers ? groups.size() - 1 - i : i;
      algorithms.get(tier).write(base, schedule, groups.get(tier));
    }
    if (!gathers) {
      Leaders.returnParts(schedule, hierarchy.ringOrder(), hierarchy::leaderOf);
    }
  }

  /** Returns this rank's groups, up to the first in which it is outside the lanes. */
  private List<Group> groupsOf(Blocks blocks) {
    int rank = blocks.rank();
    List<Group> groups = new ArrayList<>();
    int[] held = blocks.all();
    for (int tier = 0; tier < algorithms.size() && held.length > 0; tier++) {
      int level = level(tier);
      int[][] shares = byLane(blocks, held, level);
      Group group =
          group(tier, hierarchy.counterparts(level, rank), rank).sharing(member -> shares[member]);
      groups.add(group);
      held = group.shareAt(0);
    }
    return groups;
  }

  private int[][] byLane(Blocks blocks, int[] ids, int level) {
    List<IntStream.Builder> lanes =
        IntStream.range(0, hierarchy.width(level)).mapToObj(_ -> IntStream.builder()).toList();
    for (int id : ids) {
      lanes.get(hierarchy.laneOf(level, blocks.ownerOf(id))).add(id);
    }
    return lanes.stream().map(lane -> lane.build().toArray()).toArray(int[][]::new);
  }

  @Override
  public List<Phase> phases() {
    List<Phase> phases = new ArrayList<>();
    double fraction = 1;
    double participation = 1;
    for (int tier = 0; tier < algorithms.size(); tier++) {
      double holding = (double) lanes(tier) / width(tier);
      phases.add(phase(tier, base, fraction / holding, participation));
      fraction /= lanes(tier);
      participation *= holding;
    }
    return base == Collective.ALL_GATHER ? phases.reversed() : phases;
  }

  @Override
  int slices() {
    return algorithms.stream().mapToInt(Algorithm::slicesPerShare).max().orElseThrow();
  }
}
