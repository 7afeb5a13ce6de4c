package io.jccl.cli.perf;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.spi.BuiltInType;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** One rank's part in a sweep. */
public final class Benchmark {
  private static final int FIRST_WARM_UP_FACTOR = 10;
  private static final double WARM_UP_BATCH_SECONDS = 0.002;
  private static final double TIMED_SECONDS = 0.05;
  private static final int FEWEST_TIMED_CALLS = 20;

  private final Communicator comm;
  private final CallSite bench;
  private final Sweep sweep;
  private final Sweep.Effort effort;
  private boolean cold = true;

  /** Prepares to measure; all ranks do so with the same sweep. */
  public Benchmark(Communicator comm, Sweep sweep) {
    this.comm = comm;
    this.bench = sweep.place() == Place.DEVICE ? CallSite.onDevice(comm) : CallSite.onHost(comm);
    this.sweep = sweep;
    this.effort = sweep.effort();
  }

  /**
   * Measures every row.
   *
   * @throws JcclException after the last row, if any element of any rank was wrong
   */
  public void run(Report report) {
    int nodes = IntStream.range(0, comm.size()).map(comm::nodeOf).max().orElseThrow() + 1;
    report.begin(sweep, comm.size(), nodes);
    List<Row> rows = new ArrayList<>();
    for (BuiltInType type : sweep.types()) {
      List<Call> calls = sweep.calls(type, comm.size());
      long longest = calls.stream().mapToLong(Call::largestCount).max().orElse(0);
      try (Arena arena = Arena.ofConfined();
          Buffer inputs = sweep.place().allocate(comm, arena, type, longest);
          Buffer outputs = sweep.place().allocate(comm, arena, type, longest)) {
        for (Call call : calls) {
          rows.add(row(call, inputs, outputs));
          report.add(rows.getLast());
        }
      }
    }
    report.end(rows, effort.checks() > 0);
    long wrong = rows.stream().mapToLong(Row::wrong).sum();
    if (wrong > 0) {
      throw new JcclException("%s gave %s wrong elements.".formatted(sweep.operation(), wrong));
    }
  }

  private Row row(Call call, Buffer inputs, Buffer outputs) {
    long in = call.inputCount();
    long out = call.outputCount();
    int rank = comm.rank();
    return new Row(
        call,
        measure(call, inputs.slice(0, in), outputs.slice(0, out)),
        call.operation().worksInPlace()
            ? measure(call, call.inPlace(outputs, in, rank), call.inPlace(outputs, out, rank))
            : null,
        call.operation()
            .collective()
            .map(
                known -> bench.calls().explain(known, call.type(), call.largestCount()).algorithm())
            .orElse("N/A"));
  }

  private Row.Result measure(Call call, Buffer in, Buffer out) {
    bench.write(in, new Reference(call, comm.rank(), 0)::fillInput);
    double estimate = warmUp(call, in, out);
    double duration = effort.graphLaunches() > 0 ? 0 : TIMED_SECONDS;
    int calls = effort.calls().orElse(callsLasting(duration, estimate, FEWEST_TIMED_CALLS));
    double[] seconds = {
      effort.graphLaunches() > 0
          ? secondsPerReplay(call, in, out, calls)
          : secondsPerCall(call, in, out, calls)
    };
    comm.allReduce(Buffer.of(seconds), ReduceOp.AVG);
    return new Row.Result(seconds[0], check(call, in, out));
  }

  /**
   * Runs the timed loop until the JIT has compiled it, and returns the last time per call. Each new
   * size may take a path that has not run before. Ranks agree on the clock, to make equal calls.
   */
  private double warmUp(Call call, Buffer in, Buffer out) {
    double duration = effort.warmUpSeconds() * (cold ? FIRST_WARM_UP_FACTOR : 1);
    cold = false;
    long start = System.nanoTime();
    double[] slowest = new double[2];
    for (int calls = Math.max(1, effort.warmUpCalls()); ; ) {
      slowest[0] = secondsPerCall(call, in, out, calls);
      slowest[1] = (System.nanoTime() - start) / 1e9;
      comm.allReduce(Buffer.of(slowest), ReduceOp.MAX);
      if (slowest[1] >= duration) {
        return slowest[0];
      }
      calls = callsLasting(WARM_UP_BATCH_SECONDS, slowest[0], 1);
    }
  }

  private static int callsLasting(double seconds, double secondsPerCall, int fewest) {
    return (int) Math.clamp(seconds / secondsPerCall, fewest, 1e7);
  }

  private double secondsPerCall(Call call, Buffer in, Buffer out, int calls) {
    comm.barrier();
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      call.issue(bench, in, out);
    }
    bench.finish();
    return (System.nanoTime() - start) / 1e9 / calls;
  }

  private double secondsPerReplay(Call call, Buffer in, Buffer out, int calls) {
    Runnable all = () -> IntStream.range(0, calls).forEach(_ -> call.issue(bench, in, out));
    return bench.timeGraph(all, effort.graphLaunches()) / calls / effort.graphLaunches();
  }

  private OptionalLong check(Call call, Buffer in, Buffer out) {
    if (effort.checks() == 0) {
      return OptionalLong.empty();
    }
    long[] wrong = {0};
    for (int round = 1; round <= effort.checks(); round++) {
      var reference = new Reference(call, comm.rank(), round);
      bench.write(out, reference::spoil);
      bench.write(in, reference::fillInput);
      if (effort.graphLaunches() > 0) {
        bench.timeGraph(() -> call.issue(bench, in, out), 1);
      } else {
        call.issue(bench, in, out);
      }
      wrong[0] += bench.read(out, reference::countWrong);
    }
    comm.allReduce(Buffer.of(wrong), ReduceOp.SUM);
    return OptionalLong.of(wrong[0]);
  }
}
