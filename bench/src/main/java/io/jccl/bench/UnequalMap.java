package io.jccl.bench;

import io.jccl.Communicator;
import io.jccl.parallel.Codec;
import io.jccl.parallel.RemoteCalls;
import io.jccl.parallel.RemoteFunction;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Times a parallel map of items that take from 1 ms to 1 s of processor time, spread evenly on a
 * logarithmic scale. No split can beat the larger of the mean load and the longest item.
 */
public final class UnequalMap {
  private static final int ITEMS = 60;
  private static final int ROUNDS = 3;

  private UnequalMap() {}

  public static void main(String[] args) {
    var burn = RemoteFunction.of("burn", Codec.DOUBLE, Codec.DOUBLE, UnequalMap::burn);
    try (Communicator comm = Communicator.connect();
        RemoteCalls calls = RemoteCalls.open(comm, List.of(burn))) {
      var random = new Random(1);
      for (int round = 0; comm.rank() == 0 && round < ROUNDS; round++) {
        List<Double> costs = random.doubles(ITEMS, -3, 0).mapToObj(x -> Math.pow(10, x)).toList();
        long start = System.nanoTime();
        var spent = calls.map(burn, costs).stream().mapToDouble(x -> x).summaryStatistics();
        double seconds = (System.nanoTime() - start) / 1e9;
        double best = Math.max(spent.getSum() / comm.size(), spent.getMax());
        System.out.printf(
            Locale.ROOT, "%.2f s, %.2f times the best possible%n", seconds, seconds / best);
      }
    }
  }

  private static double burn(double seconds) {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long end = threads.getCurrentThreadCpuTime() + (long) (seconds * 1e9);
    while (threads.getCurrentThreadCpuTime() < end) {
      Thread.onSpinWait();
    }
    return seconds;
  }
}
