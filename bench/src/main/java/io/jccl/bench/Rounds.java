package io.jccl.bench;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import java.util.Arrays;

/** Times some tasks of all ranks in turn, round after round. */
final class Rounds {
  private static final int UNTIMED = 8;
  private static final int TIMED = 15;

  private Rounds() {}

  /** Returns for each task the median, over the rounds, of the slowest rank's seconds. */
  static double[] medians(Communicator comm, Runnable... tasks) {
    double[][] seconds = new double[tasks.length][UNTIMED + TIMED];
    for (int round = 0; round < UNTIMED + TIMED; round++) {
      for (int task = 0; task < tasks.length; task++) {
        comm.barrier();
        long start = System.nanoTime();
        tasks[task].run();
        seconds[task][round] = (System.nanoTime() - start) / 1e9;
      }
    }
    double[] medians = new double[tasks.length];
    for (int task = 0; task < tasks.length; task++) {
      comm.allReduce(Buffer.of(seconds[task]), ReduceOp.MAX);
      medians[task] = Arrays.stream(seconds[task]).skip(UNTIMED).sorted().toArray()[TIMED / 2];
    }
    return medians;
  }
}
