package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.RoutingKernels;
import io.jccl.spi.RoutingKernels.Terms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The experts of a mixture, spread over the ranks of a communicator.
 *
 * {@snippet :
 * Routing routing = experts.route(chosen);           // phase one: counts
 * try (Buffer rows = comm.allocate(type, routing.rows() * width)) {
 *   routing.dispatch(width, tokens, rows);           // phase two: tokens
 *   runLocalExperts(routing, rows);
 *   routing.combine(width, rows, gateWeights, output);
 * }
 * }
 *
 * <p>Building, {@link #route(int[])} and a routing's exchanges are collective calls on the
 * communicator, for one thread at a time. If any rank has a bad argument, all throw an {@link
 * IllegalArgumentException} that names it; if ranks disagree, all throw a {@link
 * io.jccl.MismatchException}. Either way nothing has been written, and all can go on. A {@link
 * DeviceRouting} waits for no rank, and so fails in its own way.
 */
public final class Experts implements AutoCloseable {
  /** The expert of a slot that has none. */
  public static final int NONE = -1;

  private final Communicator comm;
  private final Placement placement;
  private final int topK;
  private final int capacity;
  private final int rowMultiple;
  private final RowExchange exchange;
  private final int[] rankOfExpert;
  private final @Nullable DeviceStream stream;
  private final List<DeviceRouting> onDevice = new ArrayList<>();
  private long routings;

  private Experts(Builder builder) {
    this.comm = builder.comm;
    this.placement = new Placement(comm, builder.ranks);
    this.rankOfExpert = builder.ranks;
    this.stream = builder.stream;
    this.topK = builder.topK;
    this.capacity = builder.capacity;
    this.rowMultiple = builder.rowMultiple;
    this.exchange = new RowExchange(comm, builder.stream);
  }

  /** Starts on so many experts, which are dealt to the ranks in even runs. */
  public static Builder builder(Communicator comm, int experts) {
    return new Builder(comm, experts);
  }

  /** Returns the experts of this rank, in rising order, which is that of their rows. */
  public int[] local() {
    return placement.expertsOf(comm.rank()).clone();
  }

  /**
   * Collectively works out where every token goes. Any number of routings may be in use at once.
   *
   * @param chosen for each of this rank's tokens, one after another, the expert of each of its
   *     slots, or {@link #NONE}
   */
  public Routing route(int[] chosen) {
    int[] own = chosen.clone();
    int[] wanted = new int[placement.experts()];
    CollectiveCheck.requireSame(comm, "route", () -> count(own, wanted));
    int[] all = new int[Math.multiplyExact(wanted.length, comm.size())];
    comm.allGather(Buffer.of(wanted), Buffer.of(all));
    var rowCounts = new RowCounts(placement, all, capacity, rowMultiple);
    var slots = new Slots(placement, rowCounts, comm.rank(), own, topK);
    RowTokens rowTokens = RowTokens.exchange(comm, placement, rowCounts, slots);
    return new Routing(
        ++routings,
        exchange,
        rowCounts.layoutOf(comm.rank()),
        slots,
        new DispatchPlanner(placement, rowCounts, rowTokens, comm.rank()).plan(comm),
        new CombinePlan(placement, rowCounts, slots, comm.rank()));
  }

  /**
   * Collectively makes a routing that stays on the GPU, for experts with a stream in the CUDA mode
   * {@code kernel}. It allocates, so make one ahead of time for each that is in use at once. It
   * lives until it or the experts are closed.
   *
   * @param maxTokens the most that any rank has at a time
   * @param maxRows the most that any rank gets, padding included
   */
  public DeviceRouting newDeviceRouting(int maxTokens, int maxRows) {
    String call = "newDeviceRouting";
    CollectiveCheck.requireSame(comm, call, () -> describe(maxTokens, maxRows));
    Collectives calls = comm.on(Objects.requireNonNull(stream));
    calls.barrier();
    var terms =
        new Terms(++routings, rankOfExpert, topK, capacity, rowMultiple, maxTokens, maxRows);
    // A load waits for running kernels, so no rank may be in one, or start one, meanwhile.
    comm.barrier();
    var _ =
        CollectiveCheck.onAll(
            comm,
            call,
            () -> {
              require(calls instanceof RoutingKernels.Factory, "the communicator is a wrapper.");
              RoutingKernels kernels = ((RoutingKernels.Factory) calls).newRouting(terms);
              onDevice.add(new DeviceRouting(exchange, terms, kernels));
              return "";
            });
    return onDevice.getLast();
  }

  /**
   * Works out on the GPU where every token goes, in three launches on the stream, and returns at
   * once. An expert out of range, or more rows than the routing's bound, leaves it with no rows and
   * fails the communicator on all ranks, with the value.
   *
   * @param chosen an INT32 for each slot, as for {@link #route(int[])}. In a graph, mark the tokens
   *     that a replay lacks with {@link #NONE}.
   */
  public void route(Buffer chosen, DeviceRouting into) {
    into.route(exchange, chosen);
  }

  /** Collectively frees the working memory, after which the routings are of no use. */
  @Override
  public void close() {
    onDevice.forEach(DeviceRouting::close);
    exchange.close();
  }

  private String describe(int maxTokens, int maxRows) {
    require(stream != null, "the experts have no stream. Build them with on(stream).");
    require(!exchange.isClosed(), "the experts are closed.");
    require(
        maxTokens >= 0 && maxRows >= 0, "%s tokens and %s rows are no bounds.", maxTokens, maxRows);
    return "at most %s tokens\nat most %s rows".formatted(maxTokens, maxRows);
  }

  private String count(int[] chosen, int[] wanted) {
    require(
        chosen.length % topK == 0, "%s slots do not make tokens of %s each.", chosen.length, topK);
    for (int slot = 0; slot < chosen.length; slot++) {
      int expert = chosen[slot];
      if (expert < NONE || expert >= wanted.length) {
        throw new IllegalArgumentException(
            "slot %s of token %s names expert %s, but experts go from 0 to %s, or are -1 for none."
                .formatted(slot % topK, slot / topK, expert, wanted.length - 1));
      }
      if (expert != NONE) {
        wanted[expert]++;
      }
    }
    return "routing number " + (routings + 1);
  }

  /** Collects the settings, which must be the same on all ranks. Not thread-safe. */
  public static final class Builder {
    private final Communicator comm;
    private final int experts;
    private int[] ranks;
    private int topK = 1;
    private int capacity = Integer.MAX_VALUE;
    private int rowMultiple = 1;
    private @Nullable DeviceStream stream;

    private Builder(Communicator comm, int experts) {
      this.comm = comm;
      this.experts = experts;
      this.ranks =
          IntStream.range(0, experts).map(e -> (int) ((long) e * comm.size() / experts)).toArray();
    }

    /** Sets the rank of each expert. A rank may have any number of them, or none. */
    public Builder placement(int... rankOfExpert) {
      this.ranks = rankOfExpert.clone();
      return this;
    }

    /** Sets the slots of each token; 1 by default. */
    public Builder topK(int slots) {
      this.topK = slots;
      return this;
    }

    /**
     * Limits the rows of each expert. It keeps the first, in the order of source rank, token and
     * slot. By default nothing is dropped.
     */
    public Builder capacity(int rows) {
      this.capacity = rows;
      return this;
    }

    /** Has each expert's rows followed by rows of zeros, up to a multiple of this number. */
    public Builder padTo(int multiple) {
      this.rowMultiple = multiple;
      return this;
    }

    /** Orders the exchanges on a stream, as {@link Communicator#on} does. */
    public Builder on(DeviceStream stream) {
      this.stream = Objects.requireNonNull(stream, "stream");
      return this;
    }

    /** Collectively compares the settings, and returns experts that the caller closes. */
    public Experts build() {
      CollectiveCheck.requireSame(comm, "Experts", this::describe);
      return new Experts(this);
    }

    private String describe() {
      require(experts > 0, "there must be an expert, not %s.", experts);
      require(ranks.length == experts, "%s experts have %s places.", experts, ranks.length);
      for (int rank : ranks) {
        require(
            rank >= 0 && rank < comm.size(), "an expert is on rank %s of %s.", rank, comm.size());
      }
      require(topK > 0, "a token needs a slot, not %s.", topK);
      require(capacity >= 0, "the capacity is %s.", capacity);
      require(rowMultiple > 0, "rows cannot be padded to a multiple of %s.", rowMultiple);
      return String.join(
          "\n",
          experts + " experts",
          "the placement " + Arrays.toString(ranks),
          "top-" + topK,
          capacity == Integer.MAX_VALUE ? "no capacity" : "the capacity " + capacity,
          "padding to " + rowMultiple);
    }
  }
}
