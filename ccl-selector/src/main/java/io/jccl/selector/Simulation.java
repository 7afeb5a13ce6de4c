package io.jccl.selector;

import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.simulate.Links;
import io.jccl.algorithms.simulate.Machine;
import io.jccl.algorithms.simulate.Simulator;
import io.jccl.algorithms.simulate.Workload;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** Runs a plan's real schedules in the simulator, on the links that a cost model assumes. */
final class Simulation {
  /** Generous figures for the heap that schedules and their traffic take. */
  private static final double BYTES_PER_OPERATION = 600;

  private static final double BYTES_PER_PLACE = 50;

  /** Over all ranks and rounds; some tens of seconds of work. */
  private static final double MOST_OPERATIONS_RUN = 2e7;

  private Simulation() {}

  /** Returns the seconds that a call takes, unless finding out needs too much memory or time. */
  static OptionalDouble seconds(CostModel model, Plan plan, Widths widths, long bytes) {
    if (!isAffordable(plan, model.rounds(plan, widths, bytes))) {
      return OptionalDouble.empty();
    }
    int size = model.hierarchy().size();
    List<Schedule> schedules =
        IntStream.range(0, size).mapToObj(rank -> plan.schedule(rank, 0, true)).toList();
    long count = bytes / widths.data() / (Blocks.isPerRank(plan.collective()) ? size : 1);
    long chunk = model.chunkLimit(plan, widths);
    var all = new Workload(count, chunk, widths::onWire, widths.accumulator());
    if (!model.isInOneKernel()) {
      return OptionalDouble.of(
          model.launchSeconds() + Simulator.seconds(schedules, machine(model, 1), all));
    }
    // The simulator takes rounds in turn. A kernel overlaps them, so only the first pays for more
    // than its bytes.
    long rounds = (long) model.rounds(plan, widths, bytes);
    var first = new Workload(count / rounds, chunk, widths::onWire, widths.accumulator());
    double seconds = Simulator.seconds(schedules, machine(model, 1), first);
    if (rounds > 1) {
      seconds +=
          Simulator.seconds(schedules, machine(model, 0), all)
              - Simulator.seconds(schedules, machine(model, 0), first);
    }
    return OptionalDouble.of(model.launchSeconds() + seconds);
  }

  /** Judges by the last rank, since a root or a leader may have far more to do than most. */
  private static boolean isAffordable(Plan plan, double rounds) {
    int size = plan.hierarchy().size();
    Schedule sample = plan.schedule(size - 1, 0, true);
    double operations = (double) size * sample.operations().size();
    double places =
        (double) size * sample.operations().stream().mapToInt(o -> o.places().size()).sum();
    double heap = operations * BYTES_PER_OPERATION + places * BYTES_PER_PLACE;
    return heap < 0.6 * Runtime.getRuntime().maxMemory()
        && rounds * (operations + places / 20) < MOST_OPERATIONS_RUN;
  }

  private static Machine machine(CostModel model, int latencies) {
    return new Machine(
        model.hierarchy(),
        IntStream.range(0, Hierarchy.LEVELS)
            .mapToObj(level -> links(model, level, latencies))
            .toList(),
        model.level(model.hierarchy().levels().getFirst()).get(Parameter.GAMMA),
        model.isOnDevice() ? Machine.OFFLOADED : model.ranksPerCore());
  }

  private static Links links(CostModel model, int level, int latencies) {
    LinkCosts link = model.level(level);
    return new Links(
        latencies * model.latency(link, 0),
        link.get(Parameter.EAGER_LIMIT),
        latencies * link.get(Parameter.RENDEZVOUS),
        latencies * link.get(Parameter.MESSAGE),
        latencies * link.get(Parameter.RANGE),
        link.get(Parameter.BETA),
        link.linkPerPair(),
        link.get(Parameter.SHARED_BETA),
        link.get(Parameter.CONTENTION));
  }
}
