package io.jccl.runtime.collective.host;

import io.jccl.runtime.call.Call;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.CompiledSchedule;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.LinkBrokenException;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** Runs calls on host memory, for one thread at a time. It owns the links. */
public final class HostExecutor implements AutoCloseable {
  private static final int MOST_PROGRAMS = 1024;

  private final Links links;
  private final Scratch scratch;
  private final IdleStrategy idleStrategy;
  private final IdentityHashMap<CompiledSchedule, Program> programs = new IdentityHashMap<>();

  // The last call's, since each look-up would have to wait for the one before.
  private @Nullable Program lastProgram;
  private @Nullable CallPlan lastPlan;
  private long lastBytes;
  private int lastRoot;
  private boolean lastInPlace;

  public HostExecutor(Links links, Scratch scratch, IdleStrategy idleStrategy) {
    this.links = links;
    this.scratch = scratch;
    this.idleStrategy = idleStrategy;
  }

  /** Runs a call to its end. After an exception, no call can be run any more. */
  @SuppressWarnings("ReferenceEquality")
  public void run(Call call, CallPlan plan, long fingerprint) {
    Program program = lastProgram;
    if (program == null
        || plan != lastPlan
        || call.bytes() != lastBytes
        || call.root() != lastRoot
        || call.isInPlace() != lastInPlace) {
      program = programFor(call, plan);
    }
    program.run(call, plan.precision(), fingerprint);
  }

  /** Makes sure that no peer goes on using the buffers of a call that has failed. */
  public void abandon() {
    links.revokeZeroCopy();
  }

  /** Does the network's background work, for a rank that is in no call. */
  public void progress() {
    try {
      links.progress();
    } catch (LinkBrokenException _) {
      // The peer may have left in good order. The next call that needs it will tell.
    }
  }

  @Override
  public void close() {
    try (links) {
      scratch.close();
    }
  }

  private Program programFor(Call call, CallPlan plan) {
    ScheduleCache.Choice choice = plan.schedules().choose(call.bytes());
    CompiledSchedule schedule = choice.compiled(call);
    Program program = programs.get(schedule);
    if (program == null) {
      if (programs.size() == MOST_PROGRAMS) {
        programs.clear();
      }
      program =
          new Program(schedule, choice.chunkLimit(), new Workspace(scratch), links, idleStrategy);
      program.openLinks(schedule.schedule());
      programs.put(schedule, program);
    }
    lastProgram = program;
    lastPlan = plan;
    lastBytes = call.bytes();
    lastRoot = call.root();
    lastInPlace = call.isInPlace();
    return program;
  }
}
