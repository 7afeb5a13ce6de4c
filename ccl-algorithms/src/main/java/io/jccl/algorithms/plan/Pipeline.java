package io.jccl.algorithms.plan;

import io.jccl.Collective;
import io.jccl.algorithms.flat.Algorithms;
import io.jccl.algorithms.flat.Group;
import io.jccl.algorithms.flat.Step;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.ScheduleBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Rings between S nodes, one per lane, and a mesh inside each, in lockstep: while one node's blocks
 * cross between nodes, another's are reduced or spread inside, so both kinds of link are busy.
 * Allreduce: 2((S-1) max(t_inter, t_intra) + t_intra) + fnγ, where t = α + (n/p)β of that level.
 */
final class Pipeline extends Plan {
  static final String NAME = "pipeline";

  Pipeline(Collective collective, Hierarchy hierarchy) {
    super(collective, hierarchy);
  }

  @Override
  public String label() {
    return NAME;
  }

  @Override
  public String nameAt(int level) {
    return level == 0 ? Algorithms.MESH.name() : NAME;
  }

  @Override
  void write(ScheduleBuilder schedule) {
    if (base != Collective.ALL_GATHER) {
      reduceScatter(schedule);
    }
    if (base != Collective.REDUCE_SCATTER) {
      allGather(schedule);
    }
  }

  private void reduceScatter(ScheduleBuilder schedule) {
    int rank = schedule.blocks().rank();
    int nodes = hierarchy.nodeCount();
    for (int behind = 1; behind <= nodes; behind++) {
      Group mesh = meshFor(schedule.blocks(), behind);
      Algorithms.MESH.write(Collective.REDUCE_SCATTER, schedule, mesh);
      if (behind > 1) {
        schedule.receiveAndReduce(neighbour(rank, -1), mesh.shareAt(0));
      }
      if (behind < nodes) {
        schedule.contribute(neighbour(rank, 1), mesh.shareAt(0));
      }
    }
    // Ranks outside the lanes get their own part from their leader; an allreduce brings it anyway.
    if (base == Collective.REDUCE_SCATTER) {
      Leaders.returnParts(schedule, hierarchy.counterparts(0, rank), this::leaderOf);
    }
  }

  private void allGather(ScheduleBuilder schedule) {
    Blocks blocks = schedule.blocks();
    int rank = blocks.rank();
    int nodes = hierarchy.nodeCount();
    Group mesh = meshFor(blocks, 0);
    if (base == Collective.ALL_GATHER) {
      Group owners = ownNode(rank);
      Algorithms.MESH.write(base, schedule, owners.sharing(m -> blocks.partOf(owners.rank(m))));
    }
    for (int behind = 0; behind < nodes; behind++) {
      Group arriving = meshFor(blocks, behind + 1);
      if (behind + 1 < nodes) {
        schedule.send(neighbour(rank, 1), mesh.shareAt(0));
        schedule.receive(neighbour(rank, -1), arriving.shareAt(0));
      }
      if (behind > 0 || base != Collective.ALL_GATHER) {
        Algorithms.MESH.write(Collective.ALL_GATHER, schedule, mesh);
      }
      mesh = arriving;
    }
  }

  /** Returns this rank's node, sharing by lane the blocks of the node so many places behind. */
  private Group meshFor(Blocks blocks, int behind) {
    int[] owners = hierarchy.node(hierarchy.nodeOf(blocks.rank()) - behind);
    int lanes = hierarchy.lanes(0);
    return ownNode(blocks.rank())
        .sharing(
            lane ->
                lane >= lanes
                    ? new int[0]
                    : IntStream.iterate(lane, i -> i < owners.length, i -> i + lanes)
                        .map(i -> owners[i])
                        .toArray());
  }

  private int neighbour(int rank, int offset) {
    return hierarchy.node(hierarchy.nodeOf(rank) + offset)[hierarchy.laneOf(0, rank)];
  }

  private int leaderOf(int rank) {
    return neighbour(rank, 0);
  }

  @Override
  public List<Phase> phases() {
    int nodes = hierarchy.nodeCount();
    int width = hierarchy.width(0);
    int lanes = hierarchy.lanes(0);
    double share = (double) Math.ceilDiv(width, lanes) / hierarchy.size();
    Step inside = Step.toAll(width, share);
    Step across = Step.shift(share, 1).times(nodes - 1);
    List<Phase> phases = new ArrayList<>();
    if (base != Collective.ALL_GATHER) {
      phases.addAll(lockstep(inside, across));
    }
    if (base != Collective.REDUCE_SCATTER) {
      phases.addAll(lockstep(inside.carrying(Form.RESULT), across.carrying(Form.RESULT)));
    }
    return phases;
  }

  private List<Phase> lockstep(Step inside, Step across) {
    int width = hierarchy.width(0);
    double inLanes = (double) hierarchy.lanes(0) / width;
    int top = hierarchy.levels().getLast();
    return List.of(
        new Phase(0, width, 1, 1, List.of(inside)),
        new Phase(top, hierarchy.nodeCount(), 1, inLanes, List.of(across)),
        new Phase(0, width, 1, 1, List.of(inside.times(across.repeats()))).overlapping());
  }

  /** Returns one block per rank, so that a block's id is its owner's number. */
  @Override
  int slices() {
    return Blocks.isPerRank(base) ? 1 : hierarchy.size();
  }
}
