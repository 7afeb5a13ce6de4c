package io.jccl.runtime.collective.host;

import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.host.Task.Step;
import io.jccl.runtime.collective.plan.CompiledSchedule;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.Link;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A schedule, ready to run on host memory. Each round, it takes the tasks whose dependencies are
 * met in turn, a frame each, until all are done. A small call needs none of that bookkeeping.
 */
final class Program {
  private static final long UNBOUND = -1;

  private final Geometry geometry;
  private final long chunkLimit;
  private final int scratchSlots;
  private final Workspace work;
  private final Links links;
  private final IdleStrategy idleStrategy;
  private final Task[] tasks;
  private final Task[] inOrder;
  private final int[][] successors;
  private final int[] dependencies;
  private final int[] unmet;
  private final int[] active;
  private final boolean fitsQueues;
  private final IntConsumer idle = this::idle;
  private boolean usesNetwork;
  private long boundCount = UNBOUND;
  private @Nullable Precision boundPrecision;
  private boolean small;

  Program(
      CompiledSchedule compiled,
      long chunkLimit,
      Workspace work,
      Links links,
      IdleStrategy idleStrategy) {
    Schedule schedule = compiled.schedule();
    this.geometry = new Geometry(schedule.blocks());
    this.chunkLimit = chunkLimit;
    this.scratchSlots = schedule.scratchSlots();
    this.work = work;
    this.links = links;
    this.idleStrategy = idleStrategy;
    this.tasks = new Task[schedule.operations().size()];
    this.inOrder = new Task[tasks.length];
    for (int i = 0; i < tasks.length; i++) {
      tasks[i] = taskOf(compiled, i);
    }
    for (int i = 0; i < tasks.length; i++) {
      inOrder[i] = tasks[compiled.order()[i]];
    }
    this.successors = compiled.successors();
    this.dependencies = compiled.dependencies();
    this.unmet = new int[tasks.length];
    this.active = new int[tasks.length];
    this.fitsQueues = compiled.fitsQueues();
  }

  /**
   * Precedes the first run. Links would open by themselves, but in the loops that every call spins
   * in, which the JIT would then compile anew.
   */
  void openLinks(Schedule schedule) {
    for (Operation operation : schedule.operations()) {
      if (operation.target() instanceof Remote to) {
        awaitOpen(to.peer(), true);
      }
    }
    for (Operation operation : schedule.operations()) {
      for (Operand source : operation.sources()) {
        if (source instanceof Remote from) {
          awaitOpen(from.peer(), false);
        }
      }
    }
  }

  /** Runs a call to its end, with every frame carrying the fingerprint. */
  @SuppressWarnings("ReferenceEquality") // Equal precisions may be bound twice, which is harmless.
  void run(Call call, Precision precision, long fingerprint) {
    work.begin(call, precision, fingerprint);
    if (call.count() != boundCount || precision != boundPrecision) {
      bind(call, precision);
    }
    if (small) {
      runInOrder();
    } else {
      for (long round = 0; round < geometry.rounds(); round++) {
        work.setRound(round);
        runRound();
      }
    }
    while (usesNetwork && !links.flush()) {
      pause(false, false, IdleStrategy.NOBODY);
    }
  }

  private void bind(Call call, Precision precision) {
    boolean equalBlocks = call.kind().counts() == CallKind.Counts.EQUAL;
    call.bind(geometry, chunkLimit);
    boundCount = equalBlocks ? call.count() : UNBOUND;
    boundPrecision = precision;
    if (scratchSlots > 0) {
      work.reserve(scratchSlots, geometry.longestChunk());
    }
    work.setRound(0);
    small = fitsQueues && equalBlocks && geometry.rounds() == 1;
    for (int i = 0; small && i < tasks.length; i++) {
      tasks[i].begin();
      small = tasks[i].isSmall();
    }
  }

  /** Where no send has to wait for its receiver, the order as written cannot deadlock. */
  private void runInOrder() {
    for (Task task : inOrder) {
      task.doWhole(idle);
      idleStrategy.reset();
    }
  }

  private void runRound() {
    int count = 0;
    for (int task = 0; task < tasks.length; task++) {
      unmet[task] = dependencies[task];
      if (dependencies[task] == 0) {
        active[count++] = task;
      }
    }
    for (int begun = 0; count > 0; begun = count) {
      count = stepActiveTasks(count, begun);
    }
  }

  /**
   * Lets each active task take a step, and returns how many are active then. As the body of a loop,
   * this would be compiled anew for each place at which the JIT enters that loop.
   */
  private int stepActiveTasks(int activeBefore, int begun) {
    int count = activeBefore;
    boolean moved = false;
    int awaited = IdleStrategy.NOBODY;
    int kept = 0;
    for (int i = 0; i < count; i++) {
      int task = active[i];
      // Beginning a task only on its first turn lets the first send leave that much sooner.
      if (i >= begun) {
        tasks[task].begin();
      }
      Step step = tasks[task].step();
      moved |= step != Step.BLOCKED;
      if (step == Step.DONE) {
        count = activateSuccessors(task, count);
      } else {
        active[kept++] = task;
        awaited = tasks[task].awaited;
      }
    }
    pause(moved, kept > 0, awaited);
    return kept;
  }

  private int activateSuccessors(int task, int count) {
    int end = count;
    for (int successor : successors[task]) {
      if (--unmet[successor] == 0) {
        active[end++] = successor;
      }
    }
    return end;
  }

  private void idle(int peer) {
    pause(false, true, peer);
  }

  private void pause(boolean moved, boolean unfinished, int awaited) {
    if (usesNetwork && unfinished) {
      links.progress();
    }
    if (moved) {
      idleStrategy.reset();
    } else if (usesNetwork && links.takeActivity()) {
      idleStrategy.noteActivity();
    } else {
      idleStrategy.idle(awaited);
    }
  }

  private void awaitOpen(int peer, boolean forSending) {
    while (!links.to(peer).open(forSending)) {
      links.progress();
      idleStrategy.idleWithoutSpinning(peer);
    }
    idleStrategy.reset();
  }

  private Task taskOf(CompiledSchedule compiled, int index) {
    Operation operation = compiled.schedule().operations().get(index);
    var cursor = new Cursor(operation.places(), geometry, work);
    if (operation.target() instanceof Remote to) {
      boolean oneWay = !compiled.receives();
      long leastZeroCopy = compiled.leastZeroCopy()[index];
      return new SendTask(
          work, cursor, to, linkTo(to.peer()), links.traffic(), oneWay, leastZeroCopy);
    }
    Source[] sources = new Source[operation.sources().size()];
    for (int i = 0; i < sources.length; i++) {
      Operand source = operation.sources().get(i);
      sources[i] =
          source instanceof Remote from
              ? new RemoteSource(from, linkTo(from.peer()), work, links.traffic())
              : new Cursor(((Local) source).places(), geometry, work);
    }
    return new ReduceTask(work, cursor, sources, compiled.successors()[index].length == 0);
  }

  private Link linkTo(int peer) {
    Link link = links.to(peer);
    usesNetwork |= !link.isSharedMemory();
    return link;
  }
}
