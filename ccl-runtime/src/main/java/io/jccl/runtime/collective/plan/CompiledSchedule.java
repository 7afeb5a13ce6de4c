package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.spi.Link;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A schedule, with all that the host's executor can work out from it alone. Nobody changes the
 * arrays, which go by operation.
 *
 * @param order as written, but for local work that can fill the first wait for a peer
 * @param leastZeroCopy see {@link ZeroCopyPolicy#leastBuffer}
 * @param fitsQueues whether every link is sure to take all its small frames
 */
public record CompiledSchedule(
    Schedule schedule,
    int[] order,
    int[][] successors,
    int[] dependencies,
    long[] leastZeroCopy,
    boolean fitsQueues,
    boolean receives) {

  static CompiledSchedule of(Schedule schedule) {
    List<Operation> operations = schedule.operations();
    var zeroCopy = new ZeroCopyPolicy(schedule);
    int[] order = new int[operations.size()];
    int[] dependencies = new int[order.length];
    long[] leastZeroCopy = new long[order.length];
    Map<Integer, Integer> sends = new HashMap<>();
    boolean fitsQueues = true;
    boolean anyReceives = false;
    int beforeWait = 0;
    for (int i = 0; i < order.length; i++) {
      Operation operation = operations.get(i);
      dependencies[i] = operation.after().size();
      if (operation.target() instanceof Remote to) {
        leastZeroCopy[i] = zeroCopy.leastBuffer(operation);
        fitsQueues &= sends.merge(to.peer(), 1, Integer::sum) <= Link.LEAST_QUEUE;
      }
      boolean receives = receives(operation);
      anyReceives |= receives;
      boolean free = operation.target() instanceof Local && dependencies[i] == 0;
      int place = !receives && (free || beforeWait == i) ? beforeWait++ : i;
      System.arraycopy(order, place, order, place + 1, i - place);
      order[place] = i;
    }
    return new CompiledSchedule(
        schedule,
        order,
        schedule.successors(),
        dependencies,
        leastZeroCopy,
        fitsQueues,
        anyReceives);
  }

  private static boolean receives(Operation operation) {
    for (Operand source : operation.sources()) {
      if (source instanceof Remote) {
        return true;
      }
    }
    return false;
  }
}
