package io.jccl.runtime;

import io.jccl.runtime.collective.engine.Views;
import io.jccl.runtime.collective.plan.CallPlanTable;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.control.RankMap;
import io.jccl.runtime.settings.Settings;
import io.jccl.selector.CostModel;
import io.jccl.topology.Topology;
import java.util.stream.IntStream;

/** Some ranks in an order, and all that follows from that alone. Duplicates share it. */
record Group(RankMap ranks, Topology topology, boolean spansNodes, CallPlanTable plans) {
  static Group of(Context context, RankMap ranks) {
    Settings settings = context.settings();
    Topology topology = context.peers().topologyOf(ranks);
    var model = new CostModel(topology, settings.profile(), settings.bufferBytes());
    var schedules = new ScheduleCache(model, settings, ranks.rank());
    return new Group(
        ranks,
        topology,
        IntStream.range(0, ranks.size()).anyMatch(rank -> topology.nodeOf(rank) > 0),
        new CallPlanTable(schedules, settings, ranks.size(), Views.NO_OPTIONS));
  }

  /** Returns the group of some of these ranks, this one among them. */
  Group select(Context context, int[] members) {
    RankMap chosen = ranks.select(members);
    return chosen.equals(ranks) ? this : of(context, chosen);
  }
}
