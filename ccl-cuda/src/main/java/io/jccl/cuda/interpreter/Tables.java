package io.jccl.cuda.interpreter;

import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.Stage;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.collective.plan.ScheduleCache.Choice;
import java.util.List;
import java.util.function.IntConsumer;

/** Makes the tables of calls, and keeps those of the latest. Only the issuer of calls uses it. */
final class Tables {
  private final FifoLayout layout;
  private final long scratchBytes;
  private final IntConsumer connector;
  private final LruCache<ScheduleKey, Program> programs = new LruCache<>(128);
  private final LruCache<TableKey, OperationTable> tables = new LruCache<>(1024);

  private record ScheduleKey(Choice choice, int root, boolean inPlace) {}

  private record TableKey(ScheduleKey schedule, Precision precision, long count) {}

  private record Program(List<Stage> stages, Geometry geometry) {
    Program(Schedule schedule) {
      this(Stage.of(schedule), new Geometry(schedule.blocks()));
    }
  }

  /**
   * Makes an empty cache.
   *
   * @param connector hears of the peers of each new table
   */
  Tables(FifoLayout layout, long scratchBytes, IntConsumer connector) {
    this.layout = layout;
    this.scratchBytes = scratchBytes;
    this.connector = connector;
  }

  OperationTable of(Call call, CallPlan plan) {
    var key = new ScheduleKey(plan.schedules().choose(call.bytes()), call.root(), call.isInPlace());
    if (call.kind().counts() != CallKind.Counts.EQUAL) {
      return build(key, call, plan.precision());
    }
    return tables.get(
        new TableKey(key, plan.precision(), call.count()), _ -> build(key, call, plan.precision()));
  }

  private OperationTable build(ScheduleKey key, Call call, Precision precision) {
    Program program = programs.get(key, _ -> new Program(key.choice.schedule(call)));
    Chunking chunking =
        Chunking.of(call, key.choice.plan(), precision, program.geometry, layout, scratchBytes);
    boolean privateCounts = call.kind().counts() == CallKind.Counts.PRIVATE;
    var table =
        new OperationTable(program.stages, program.geometry, chunking, precision, privateCounts);
    table.traffic().forEach(message -> connector.accept(message.peer()));
    return table;
  }
}
