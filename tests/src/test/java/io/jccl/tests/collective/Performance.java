package io.jccl.tests.collective;

import io.jccl.AsyncCollectives;
import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.Request;
import io.jccl.runtime.call.CallKind;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;

/** One rank's part in a {@link Trial}: it makes the call, and checks every byte of both buffers. */
final class Performance {
  private final Communicator comm;

  /** Null for a trial on the host. */
  private final DeviceStream stream;

  private final Trial trial;
  private final Collective collective;
  private final int rank;
  private final Random random;
  private final Slab in;
  private final Slab out;

  /** Where the rank's one input block, or its one output block, lies in its slab. */
  private final int inBlock;

  private final int outBlock;

  private Performance(Communicator comm, DeviceStream stream, Trial trial) {
    this.comm = comm;
    this.stream = stream;
    this.trial = trial;
    this.collective = trial.kind().collective();
    this.rank = comm.rank();
    this.random = new Random(trial.seed() + rank);
    boolean inPlace =
        collective == Collective.BROADCAST
            || (trial.inPlace() && trial.kind() != CallKind.ALL_TO_ALL_V);
    if (gathers()) {
      out = slab(true, from -> trial.length(from, rank));
      in = inPlace ? out : slab(false, _ -> trial.length(rank, rank));
    } else if (collective == Collective.ALL_TO_ALL) {
      in = slab(true, to -> trial.length(rank, to));
      out = inPlace ? in : slab(true, from -> trial.length(from, rank));
    } else {
      in = slab(scatters(), block -> trial.length(block, rank));
      out = inPlace ? in : slab(false, _ -> trial.length(rank, rank));
    }
    inBlock = inPlace && gathers() ? rank : 0;
    outBlock = inPlace && scatters() ? rank : 0;
  }

  static void of(Trial trial, Communicator comm) {
    of(trial, comm, null);
  }

  /** Performs a trial in device memory, and perhaps on the stream. */
  static void of(Trial trial, Communicator comm, DeviceStream stream) {
    perform(new Performance(comm, stream, trial), false);
  }

  /** Performs a trial by capturing its call on the stream, and launching the graph. */
  static void replaying(Trial trial, Communicator comm, DeviceStream stream) {
    perform(new Performance(comm, stream, trial), true);
  }

  private static void perform(Performance performance, boolean replays) {
    Trial trial = performance.trial;
    try (Slab in = performance.in;
        Slab out = performance.out) {
      performance.fill();
      performance.expect();
      if (replays) {
        performance.replay();
      } else {
        performance.call();
      }
      in.verify(trial);
      out.verify(trial);
    }
  }

  private Slab slab(boolean hasAllBlocks, IntUnaryOperator lengths) {
    boolean scattered =
        hasAllBlocks && trial.kind().counts() != CallKind.Counts.EQUAL && random.nextBoolean();
    return new Slab(
        comm, stream, trial.type(), hasAllBlocks ? comm.size() : 1, lengths, scattered, random);
  }

  private void fill() {
    if (gathers()) {
      in.fill(inBlock, i -> trial.input(rank, 0, i));
      return;
    }
    for (int block = 0; block < in.counts.length; block++) {
      in.fill(block, copyOf(rank, block));
    }
  }

  private void expect() {
    int size = comm.size();
    boolean isRoot = rank == trial.root();
    switch (collective) {
      case BARRIER -> {}
      case ALL_REDUCE -> expectReduced(size, 0);
      case REDUCE -> expectReduced(isRoot ? size : 0, 0);
      case SCAN -> expectReduced(rank + 1, 0);
      case EXCLUSIVE_SCAN -> expectReduced(rank, 0);
      case REDUCE_SCATTER -> expectReduced(size, rank);
      case BROADCAST -> out.expect(0, copyOf(trial.root(), 0));
      case SCATTER -> out.expect(outBlock, copyOf(trial.root(), rank));
      case ALL_GATHER, GATHER, ALL_TO_ALL -> {
        for (int from = 0; from < size && (isRoot || collective != Collective.GATHER); from++) {
          out.expect(from, copyOf(from, gathers() ? 0 : rank));
        }
      }
    }
  }

  private void expectReduced(int ranks, int block) {
    if (ranks > 0) {
      out.expect(outBlock, i -> trial.reduced(ranks, block, i));
    }
  }

  private LongUnaryOperator copyOf(int from, int block) {
    return i -> trial.input(from, block, i);
  }

  private void call() {
    // A barrier has no buffer, so only a stream makes it a device call; all ranks must agree.
    Collectives base = stream != null && trial.seed() % 3 != 0 ? comm.on(stream) : comm;
    Collectives view = base.with(trial.options());
    call(trial.asynchronous() ? awaiting(view.async()) : view);
  }

  private void replay() {
    try (DeviceGraph graph = stream.capture(() -> call(comm.on(stream).with(trial.options())))) {
      graph.launch(stream);
    }
  }

  private void call(Collectives calls) {
    Buffer from = gathers() ? in.block(inBlock) : in.buffer();
    Buffer to = scatters() ? out.block(outBlock) : out.buffer();
    int root = trial.root();
    boolean ignored = rank != root && random.nextBoolean();
    switch (trial.kind()) {
      case BARRIER -> calls.barrier();
      case ALL_REDUCE -> calls.allReduce(from, to, trial.op());
      case REDUCE -> calls.reduce(from, ignored ? null : to, trial.op(), root);
      case BROADCAST -> calls.broadcast(to, root);
      case ALL_GATHER -> calls.allGather(from, to);
      case REDUCE_SCATTER -> calls.reduceScatter(from, to, trial.op());
      case GATHER -> calls.gather(from, ignored ? null : to, root);
      case SCATTER -> calls.scatter(ignored ? null : from, to, root);
      case ALL_TO_ALL -> calls.allToAll(from, to);
      case SCAN -> calls.scan(from, to, trial.op());
      case EXCLUSIVE_SCAN -> calls.exclusiveScan(from, to, trial.op());
      case ALL_GATHER_V -> calls.allGatherV(from, to, out.counts, out.givenOffsets);
      case REDUCE_SCATTER_V ->
          calls.reduceScatterV(from, in.counts, in.givenOffsets, to, trial.op());
      case GATHER_V -> calls.gatherV(from, to, ignored ? null : out.counts, out.givenOffsets, root);
      case SCATTER_V -> calls.scatterV(from, ignored ? null : in.counts, in.givenOffsets, to, root);
      case ALL_TO_ALL_V ->
          calls.allToAllV(from, in.counts, in.givenOffsets, to, out.counts, out.givenOffsets);
      case SPLIT, DEVICE_SETUP, REFUSED -> throw new AssertionError(trial);
    }
  }

  private boolean gathers() {
    return collective == Collective.ALL_GATHER || collective == Collective.GATHER;
  }

  private boolean scatters() {
    return collective == Collective.REDUCE_SCATTER || collective == Collective.SCATTER;
  }

  /** Returns blocking calls that are made of their asynchronous twins. */
  private static Collectives awaiting(AsyncCollectives async) {
    return (Collectives)
        Proxy.newProxyInstance(
            Collectives.class.getClassLoader(),
            new Class<?>[] {Collectives.class},
            (_, method, arguments) -> {
              var twin =
                  AsyncCollectives.class.getMethod(method.getName(), method.getParameterTypes());
              try {
                ((Request) twin.invoke(async, arguments)).await();
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
              return null;
            });
  }
}
