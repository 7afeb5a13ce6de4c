package io.jccl.cli.tune;

import static java.util.stream.Collectors.toCollection;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Compares ways of making one call. They alternate, round after round, so that a change in the
 * machine's speed hits them alike. All ranks make the same calls, and get the same times.
 */
public final class Comparison implements AutoCloseable {
  /** The collectives that can be compared: those after which no rank is far ahead of the others. */
  public static final List<Collective> COLLECTIVES =
      List.of(
          Collective.ALL_REDUCE,
          Collective.ALL_GATHER,
          Collective.REDUCE_SCATTER,
          Collective.ALL_TO_ALL);

  private static final int PAGE = 4096;
  private static final int WANTED_LAPS = 12;

  /**
   * In seconds. A long turn averages out a link's bursts, and a short one a machine's changes of
   * speed.
   */
  private static final double SHORTEST_TURN = 1e-3;

  private static final int MOST_ROUNDS = 301;
  private static final List<Long> WARM_UP_SIZES = List.of(8L, 512L, 32L << 10, 2L << 20);
  private static final double WARM_UP_SWEEP_SECONDS = 2;
  private static final double QUIET_JIT_SHARE = 0.02;

  private final Communicator comm;
  private final long largest;
  private final Arena arena = Arena.ofConfined();

  /** Orders each round, alike on all ranks, since a turn may gain from the one before it. */
  private final Random commonChance = new Random(0);

  private final Buffer inputs;
  private final Buffer outputs;

  /** Names the views that are compared on one call. */
  interface Runners {
    List<Collectives> of(Collective collective, long bytes);
  }

  /** Prepares for calls whose largest buffer has up to so many bytes. */
  public Comparison(Communicator comm, long largest) {
    this.comm = comm;
    this.largest = largest;
    long bytes = (largest & -Float.BYTES) + (long) Float.BYTES * comm.size();
    this.inputs = Buffer.of(arena.allocate(bytes, PAGE), DataType.FLOAT32);
    this.outputs = Buffer.of(arena.allocate(bytes, PAGE), DataType.FLOAT32);
  }

  /** Returns sizes from 8 bytes on, a factor apart, and then the largest. */
  List<Long> sizes(int factor) {
    LongStream smaller = LongStream.iterate(8, size -> size < largest, size -> size * factor);
    return LongStream.concat(smaller, LongStream.of(largest)).boxed().toList();
  }

  /** Returns the size nearest to the given one that a collective's largest buffer can have. */
  long fitted(Collective collective, long bytes) {
    long unit = (long) Float.BYTES * (collective == Collective.ALL_REDUCE ? 1 : comm.size());
    return Math.max(1, bytes / unit) * unit;
  }

  /**
   * Runs them until the JIT has all but stopped on every rank, since it takes their cores while it
   * works; but for no more than about so many seconds.
   */
  void warmUp(List<Collective> collectives, Runners runners, double seconds) {
    CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
    long start = System.nanoTime();
    double[] worst = {1, 0};
    while (jit != null && worst[0] > QUIET_JIT_SHARE && worst[1] < seconds) {
      long began = System.nanoTime();
      long compiledMillis = jit.getTotalCompilationTime();
      for (Collective collective : collectives) {
        for (long size : WARM_UP_SIZES) {
          long bytes = fitted(collective, Math.min(size, largest));
          double share = WARM_UP_SWEEP_SECONDS / collectives.size() / WARM_UP_SIZES.size();
          var _ = compare(collective, bytes, runners.of(collective, bytes), share, 1);
        }
      }
      worst[0] =
          1e6 * (jit.getTotalCompilationTime() - compiledMillis) / (System.nanoTime() - began);
      worst[1] = (System.nanoTime() - start) / 1e9;
      comm.allReduce(Buffer.of(worst), ReduceOp.MAX);
    }
  }

  /** Returns each view's median seconds a call, having measured for about so long. */
  List<Double> compare(
      Collective collective, long bytes, List<Collectives> views, double seconds, int leastRounds) {
    List<Runnable> calls = views.stream().map(view -> call(view, collective, bytes)).toList();
    int[] repeats = new int[calls.size()];
    Arrays.fill(repeats, 1);
    List<double[]> rounds = new ArrayList<>();
    double turn = Math.max(SHORTEST_TURN, seconds / views.size() / WANTED_LAPS);
    double spent = 0;
    while (rounds.size() < leastRounds || (spent < seconds && rounds.size() < MOST_ROUNDS)) {
      double[] round = round(calls, repeats);
      rounds.add(round);
      for (int i = 0; i < round.length; i++) {
        spent += round[i] * repeats[i];
        repeats[i] = (int) Math.clamp(turn / round[i], 1, 1e5);
      }
    }
    // The first round builds schedules and opens links.
    List<double[]> kept = rounds.subList(Math.min(1, rounds.size() - 1), rounds.size());
    return medians(kept);
  }

  @Override
  public void close() {
    arena.close();
  }

  /** Compares within each round first, so that a slow round does not decide who has the median. */
  private static List<Double> medians(List<double[]> rounds) {
    double[] paces =
        rounds.stream()
            .mapToDouble(
                round -> Math.exp(Arrays.stream(round).map(Math::log).sum() / round.length))
            .toArray();
    double pace = median(paces);
    return IntStream.range(0, rounds.getFirst().length)
        .mapToObj(
            view ->
                IntStream.range(0, paces.length).mapToDouble(i -> rounds.get(i)[view] / paces[i]))
        .map(shares -> pace * median(shares.toArray()))
        .toList();
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[(values.length - 1) / 2];
  }

  private double[] round(List<Runnable> calls, int[] repeats) {
    double[] seconds = new double[calls.size()];
    List<Integer> order =
        IntStream.range(0, seconds.length).boxed().collect(toCollection(ArrayList::new));
    Collections.shuffle(order, commonChance);
    for (int i : order) {
      comm.barrier();
      seconds[i] = secondsPerCall(calls.get(i), repeats[i]);
    }
    comm.allReduce(Buffer.of(seconds), ReduceOp.MAX);
    return seconds;
  }

  private static double secondsPerCall(Runnable call, int repeats) {
    long start = System.nanoTime();
    for (int i = 0; i < repeats; i++) {
      call.run();
    }
    return Math.max(1, System.nanoTime() - start) / 1e9 / repeats;
  }

  private Runnable call(Collectives view, Collective collective, long bytes) {
    long count = bytes / Float.BYTES;
    long block = count / comm.size();
    Buffer in = inputs.slice(0, collective == Collective.ALL_GATHER ? block : count);
    Buffer out = outputs.slice(0, collective == Collective.REDUCE_SCATTER ? block : count);
    return switch (collective) {
      case ALL_REDUCE -> () -> view.allReduce(in, out, ReduceOp.SUM);
      case ALL_GATHER -> () -> view.allGather(in, out);
      case REDUCE_SCATTER -> () -> view.reduceScatter(in, out, ReduceOp.SUM);
      case ALL_TO_ALL -> () -> view.allToAll(in, out);
      default -> throw new IllegalArgumentException(collective + " cannot race.");
    };
  }
}
