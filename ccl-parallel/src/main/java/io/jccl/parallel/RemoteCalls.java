package io.jccl.parallel;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Communicator;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.HelperSupport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/**
 * Calls functions on other ranks, or on this one. Every rank serves calls from {@link #open} until
 * all have called {@link #close}, on threads of its own; so a rank that only works for others just
 * opens and closes. Any thread may make calls, and so may a function.
 *
 * <p>A function may take any time. If it throws, its caller gets a {@link RemoteCallException}. If
 * a rank fails, so does every call, with the communicator's exception.
 */
public final class RemoteCalls implements AutoCloseable {
  /** A loop is cut into so many pieces for each rank, which evens out unequal ones. */
  private static final int PIECES_PER_RANK = 16;

  private final Communicator comm;
  private final Map<String, RemoteFunction<?, ?>> functions;
  private final RpcDispatcher dispatcher;
  private final AtomicBoolean closing = new AtomicBoolean();
  private volatile boolean closed;

  private RemoteCalls(Communicator comm, Map<String, RemoteFunction<?, ?>> functions) {
    this.comm = comm;
    this.functions = functions;
    this.dispatcher = new RpcDispatcher(comm, functions);
  }

  /** Collectively registers functions, which must have the same names on all ranks. */
  public static RemoteCalls open(
      Communicator comm, Collection<? extends RemoteFunction<?, ?>> functions) {
    Map<String, RemoteFunction<?, ?>> byName = new TreeMap<>();
    CollectiveCheck.requireSame(
        comm,
        "open",
        () -> {
          functions.forEach(
              f -> require(byName.put(f.toString(), f) == null, "two functions are named %s.", f));
          return "the functions " + byName.keySet();
        });
    return new RemoteCalls(HelperSupport.of(comm).adopt(comm.duplicate(), "remote calls"), byName);
  }

  /**
   * Starts a call, and returns once its argument has gone.
   *
   * @throws IllegalArgumentException if there is no such rank, or the function is not registered
   */
  public <A, R> CompletableFuture<R> call(int rank, RemoteFunction<A, R> function, A argument) {
    require(rank >= 0 && rank < comm.size(), "call: there is no rank %s.", rank);
    require(functions.containsKey(function.toString()), "call: %s is not registered.", function);
    if (closed) {
      throw new IllegalStateException("The remote calls are closed.");
    }
    return dispatcher.call(rank, function, argument);
  }

  /**
   * Applies a function to each item, on whichever rank is free, and returns the results in order.
   * After a failure it hands out no more, waits for the calls under way, and throws.
   */
  public <A, R> List<R> map(RemoteFunction<A, R> function, List<A> items) {
    var work = new Work<>(function, List.copyOf(items));
    List<CompletableFuture<Boolean>> ranks =
        IntStream.range(0, comm.size()).mapToObj(work::startOn).toList();
    ranks.forEach(rank -> Futures.settle(rank, comm));
    ranks.forEach(rank -> Futures.await(rank, comm));
    return IntStream.range(0, items.size()).mapToObj(work.results::get).toList();
  }

  /**
   * Runs a loop over a range of indices in pieces, as {@link #map} does, and folds the pieces'
   * results in their order.
   *
   * @param piece takes a part of the range, as a region of one axis; see {@link Codec#REGION}
   */
  public <R> R reduce(
      RemoteFunction<Region, R> piece,
      long start,
      long end,
      R identity,
      BinaryOperator<R> operator) {
    long count = Region.between(new long[] {start}, new long[] {end}).count();
    long step = Math.max(1, Math.ceilDiv(count, (long) PIECES_PER_RANK * comm.size()));
    List<Region> pieces = new ArrayList<>();
    for (long done = 0; done < count; done += step) {
      pieces.add(
          Region.between(
              new long[] {start + done}, new long[] {start + Math.min(count, done + step)}));
    }
    return map(piece, pieces).stream().reduce(identity, operator);
  }

  /**
   * Waits for this rank's calls, and goes on serving until all ranks have done so. Closing twice is
   * harmless.
   */
  @Override
  public void close() {
    if (!closing.getAndSet(true)) {
      try {
        dispatcher.close();
      } finally {
        closed = true;
      }
    }
  }

  /** The items of one map, which ranks take in turn. */
  private final class Work<A, R> {
    private final RemoteFunction<A, R> function;
    private final List<A> items;
    private final AtomicReferenceArray<R> results;
    private final AtomicInteger next = new AtomicInteger();

    Work(RemoteFunction<A, R> function, List<A> items) {
      this.function = function;
      this.items = items;
      this.results = new AtomicReferenceArray<>(items.size());
    }

    /** Returns a future that ends once the rank has no more to do. */
    CompletableFuture<Boolean> startOn(int rank) {
      return CompletableFuture.supplyAsync(() -> keepBusy(rank), Thread::startVirtualThread);
    }

    private boolean keepBusy(int rank) {
      try {
        for (int item = next.getAndIncrement();
            item < items.size();
            item = next.getAndIncrement()) {
          results.set(item, Futures.await(call(rank, function, items.get(item)), comm));
        }
        return true;
      } finally {
        next.set(items.size());
      }
    }
  }
}
