package io.jccl.algorithms.check;

import io.jccl.algorithms.schedule.InvalidScheduleException;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Stage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Runs all ranks' stages as the GPU's kernel does: in order, with a fixed number of slots from each
 * rank to each other. A stage that can run stays able to, so one order stands for all. A round
 * leaves every slot free, so one round stands for all too.
 */
final class BoundedSlots {
  private final List<List<Stage>> stages;
  private final int slots;
  private final int[] done;
  private final Map<Direction, Integer> occupied = new HashMap<>();
  private final Deque<Integer> worthTrying = new ArrayDeque<>();
  private final boolean[] queued;

  private record Direction(int from, int to) {}

  private BoundedSlots(List<List<Stage>> stages, int slots) {
    this.stages = stages;
    this.slots = slots;
    this.done = new int[stages.size()];
    this.queued = new boolean[stages.size()];
  }

  /** Throws an {@link InvalidScheduleException} unless the stages of all ranks end. */
  static void check(List<List<Stage>> stages, int slots) {
    new BoundedSlots(stages, slots).run();
  }

  private void run() {
    IntStream.range(0, done.length).forEach(this::retry);
    while (!worthTrying.isEmpty()) {
      int rank = worthTrying.poll();
      queued[rank] = false;
      List<Stage> own = stages.get(rank);
      while (done[rank] < own.size() && tryRun(rank, own.get(done[rank]))) {
        done[rank]++;
      }
    }
    for (int rank = 0; rank < done.length; rank++) {
      if (done[rank] < stages.get(rank).size()) {
        throw new InvalidScheduleException(
            "Deadlock with %s slots to a peer: stage %s of rank %s never ends."
                .formatted(slots, done[rank], rank));
      }
    }
  }

  private boolean tryRun(int rank, Stage stage) {
    List<Remote> receives = stage.receives();
    List<Remote> sends = stage.sends();
    if (receives.stream().anyMatch(from -> occupied(from.peer(), rank) == 0)
        || sends.stream().anyMatch(to -> occupied(rank, to.peer()) == slots)) {
      return false;
    }
    requireDistinct(rank, receives);
    requireDistinct(rank, sends);
    for (Remote from : receives) {
      occupied.merge(new Direction(from.peer(), rank), -1, Integer::sum);
      retry(from.peer());
    }
    for (Remote to : sends) {
      occupied.merge(new Direction(rank, to.peer()), 1, Integer::sum);
      retry(to.peer());
    }
    return true;
  }

  private void requireDistinct(int rank, List<Remote> messages) {
    if (messages.stream().mapToInt(Remote::peer).distinct().count() < messages.size()) {
      throw new InvalidScheduleException(
          "Stage %s of rank %s has two messages on one link.".formatted(done[rank], rank));
    }
  }

  private int occupied(int from, int to) {
    return occupied.getOrDefault(new Direction(from, to), 0);
  }

  private void retry(int rank) {
    if (!queued[rank]) {
      queued[rank] = true;
      worthTrying.add(rank);
    }
  }
}
