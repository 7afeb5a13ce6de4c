package io.jccl.runtime.p2p;

import io.jccl.runtime.device.MessageKernels;
import io.jccl.runtime.device.MessageKernels.Launch;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Watches the kernels of messages start and end, for the one thread that holds the lock. */
final class KernelRuns {
  private final List<Eager> eager = new ArrayList<>();
  private final List<Captured> captured = new ArrayList<>();
  private final Set<Long> streamsSeen = new HashSet<>();
  private volatile boolean mayMoveAlone;

  private record Eager(KernelRun run, long stream) {}

  private static final class Captured {
    final MessageKernels kernels;
    final Launch launch;
    final Supplier<KernelRun> newRun;
    @Nullable KernelRun run;

    Captured(MessageKernels kernels, Launch launch, Supplier<KernelRun> newRun) {
      this.kernels = kernels;
      this.launch = launch;
      this.newRun = newRun;
    }
  }

  boolean isEmpty() {
    return eager.isEmpty() && captured.isEmpty();
  }

  /** Returns whether a message may be issued with no help from a peer. Any thread may call it. */
  boolean mayMoveAlone() {
    return mayMoveAlone;
  }

  void add(KernelRun run, long stream) {
    eager.add(new Eager(run, stream));
    mayMoveAlone = true;
  }

  void addCaptured(MessageKernels kernels, Launch launch, Supplier<KernelRun> newRun) {
    captured.add(new Captured(kernels, launch, newRun));
    mayMoveAlone = true;
  }

  List<KernelRun> pending() {
    return eager.stream().map(Eager::run).toList();
  }

  /** Returns whether anything has happened. */
  boolean poll(P2pState state) {
    boolean moved = false;
    // Nobody tells us when a graph is launched.
    boolean isAnyFree = !captured.isEmpty();
    streamsSeen.clear();
    for (Eager each : eager) {
      moved |= poll(each.run, state);
      isAnyFree |= !each.run.isRetired() && streamsSeen.add(each.stream) && !each.run.awaitsPeer();
    }
    if (moved) {
      eager.removeIf(each -> each.run.isRetired());
    }
    for (Captured each : captured) {
      moved |= poll(each, state);
    }
    mayMoveAlone = isAnyFree;
    return moved;
  }

  /** Follows the end of the engine's work. */
  void abandon() {
    for (Eager each : eager) {
      each.run.abandon();
      each.run.launch.free(true);
    }
    for (Captured each : captured) {
      if (each.run != null) {
        each.run.abandon();
      }
    }
    eager.clear();
    captured.clear();
  }

  private static boolean poll(KernelRun run, P2pState state) {
    if (!run.hasStarted()) {
      boolean starts = run.launch.takeStart();
      if (starts) {
        run.start();
      }
      return starts;
    }
    run.noteDepartures(state);
    // A kernel that has been aborted ends before its requests do.
    if (!run.launch.hasEnded() || !run.launch.hasSucceeded()) {
      return false;
    }
    run.launch.free(run.hasFailure());
    run.retire();
    return true;
  }

  private static boolean poll(Captured graph, P2pState state) {
    if (!graph.launch.takeStart()) {
      if (graph.run != null && !graph.launch.hasEnded()) {
        graph.run.noteDepartures(state);
      }
      return false;
    }
    KernelRun run = graph.newRun.get();
    graph.run = run;
    run.start();
    // Those in the queue may be behind the replay on its stream, so it must not wait for them.
    for (MessageRequest request : run.requests) {
      request.beforeEnd(
          () -> {
            if (request.hasFailed()) {
              graph.kernels.noteFailedReplay(request::conclude);
            }
          });
      request.begin(state);
    }
    return true;
  }
}
