package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.runtime.call.Call;
import org.jspecify.annotations.Nullable;

/** A plan, with the schedules of it that this rank has made ready to run. */
public final class Choice {
  /** Roots that are this far apart take turns in one place, which bounds the memory. */
  private static final int ROOTS_KEPT = 32;

  private final Plan plan;
  private final long chunkLimit;
  private final @Nullable Entry[] entries;

  /** A schedule in the form that an executor runs. */
  public interface Runner {
    /** Runs a call to its end, with every frame carrying the fingerprint. */
    void run(Call call, Precision precision, long fingerprint);
  }

  /** Makes runners. */
  public interface Compiler {
    Runner compile(Schedule schedule, long chunkLimit);
  }

  private static final class Entry {
    final Schedule schedule;
    final int root;
    @Nullable Runner runner;

    Entry(Schedule schedule) {
      this.schedule = schedule;
      this.root = schedule.blocks().root();
    }
  }

  Choice(Plan plan, long chunkLimit) {
    this.plan = plan;
    this.chunkLimit = chunkLimit;
    this.entries = new Entry[2 * (Blocks.isRooted(plan.collective()) ? ROOTS_KEPT : 1)];
  }

  public Plan plan() {
    return plan;
  }

  /** Returns the most elements of a block that one round moves. */
  public long chunkLimit() {
    return chunkLimit;
  }

  /** Returns the schedule for a call's root and aliasing. */
  public Schedule schedule(Call call) {
    return entry(call).schedule;
  }

  /** Returns the runner of that schedule, and has it compiled if it is new. */
  Runner runner(Call call, Compiler compiler) {
    Entry entry = entry(call);
    if (entry.runner == null) {
      entry.runner = compiler.compile(entry.schedule, chunkLimit);
    }
    return entry.runner;
  }

  @Override
  public String toString() {
    return plan.label();
  }

  private Entry entry(Call call) {
    int index = 2 * (call.root() & (ROOTS_KEPT - 1)) + (call.isInPlace() ? 1 : 0);
    Entry entry = entries[index];
    if (entry == null || entry.root != call.root()) {
      entry = new Entry(plan.schedule(call.rank(), call.root(), call.isInPlace()));
      entries[index] = entry;
    }
    return entry;
  }
}
