package io.jccl.runtime.collective.host;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.jccl.algorithms.schedule.Geometry;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.host.Task.Step;
import io.jccl.runtime.collective.plan.Choice;
import io.jccl.runtime.collective.plan.Precision;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.shm.ShmLink;
import io.jccl.spi.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A schedule, ready to run on host memory. Each round, it takes the tasks whose dependencies are
 * met in turn, a frame each, until all are done. A small call needs none of that bookkeeping.
 */
final class Program implements Choice.Runner {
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
  private final boolean receives;
  private final IntConsumer idle = this::idle;
  private boolean usesNetwork;
  private long boundCount = UNBOUND;
  private @Nullable Precision boundPrecision;
  private boolean small;

  Program(
      Schedule schedule, long chunkLimit, Workspace work, Links links, IdleStrategy idleStrategy) {
    List<Operation> operations = schedule.operations();
    this.geometry = new Geometry(schedule.blocks());
    this.chunkLimit = chunkLimit;
    this.scratchSlots = schedule.scratchSlots();
    this.work = work;
    this.links = links;
    this.idleStrategy = idleStrategy;
    this.receives = operations.stream().anyMatch(Program::receives);
    var zeroCopy = new ZeroCopyPolicy(schedule);
    this.tasks = operations.stream().map(op -> taskOf(op, zeroCopy)).toArray(Task[]::new);
    this.inOrder = orderOf(operations).stream().map(i -> tasks[i]).toArray(Task[]::new);
    this.successors = schedule.successors();
    this.dependencies = operations.stream().mapToInt(op -> op.after().size()).toArray();
    this.unmet = new int[tasks.length];
    this.active = new int[tasks.length];
    this.fitsQueues = mostSendsToOnePeer(operations) <= Link.LEAST_QUEUE;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Equal precisions may be bound twice, which is harmless.
  public void run(Call call, Precision precision, long fingerprint) {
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
      idleStrategy.idle(IdleStrategy.NOBODY);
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
    } else {
      idleStrategy.idle(awaited);
    }
  }

  /** Returns the order as written, but for local work that can fill the first wait for a peer. */
  private static List<Integer> orderOf(List<Operation> operations) {
    List<Integer> order = new ArrayList<>();
    int beforeWait = 0;
    for (int i = 0; i < operations.size(); i++) {
      Operation operation = operations.get(i);
      boolean free = operation.target() instanceof Local && operation.after().isEmpty();
      order.add(!receives(operation) && (free || beforeWait == i) ? beforeWait++ : i, i);
    }
    return order;
  }

  private static boolean receives(Operation operation) {
    return operation.sources().stream().anyMatch(Remote.class::isInstance);
  }

  private static long mostSendsToOnePeer(List<Operation> operations) {
    return operations.stream()
        .flatMap(op -> op.target() instanceof Remote to ? Stream.of(to.peer()) : Stream.empty())
        .collect(groupingBy(peer -> peer, counting()))
        .values()
        .stream()
        .reduce(0L, Math::max);
  }

  private Task taskOf(Operation operation, ZeroCopyPolicy zeroCopy) {
    var cursor = new Cursor(operation.places(), geometry, work);
    if (operation.target() instanceof Remote to) {
      long leastZeroCopy = zeroCopy.leastBuffer(operation);
      return new SendTask(
          work, cursor, to, linkTo(to.peer()), links.traffic(), !receives, leastZeroCopy);
    }
    return new ReduceTask(
        work, cursor, operation.sources().stream().map(this::sourceOf).toArray(Source[]::new));
  }

  private Source sourceOf(Operand operand) {
    return switch (operand) {
      case Local local -> new Cursor(local.places(), geometry, work);
      case Remote from -> new RemoteSource(from, linkTo(from.peer()), work, links.traffic());
    };
  }

  private Link linkTo(int peer) {
    Link link = links.to(peer);
    usesNetwork |= !(link instanceof ShmLink);
    return link;
  }
}
