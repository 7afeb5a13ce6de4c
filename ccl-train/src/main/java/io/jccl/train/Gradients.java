package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.HelperSupport;
import io.jccl.train.GradientLayout.Parameter;
import io.jccl.train.Span.Member;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A model's gradients, averaged over the ranks in buckets while the backward pass goes on.
 *
 * {@snippet :
 * gradients.clear();
 * gradients.start(batch.size());
 * backward(batch);          // writes gradients.of(p), then calls gradients.markReady(p)
 * gradients.finish();
 * update(gradients);
 * }
 *
 * <p>Parameters are numbered from 0, in the order in which they were added. Any thread may call
 * {@link #of} and {@link #markReady}; the other methods are for one thread at a time, and for
 * between steps. The work is done on a duplicate of the communicator, so the backward pass may make
 * calls on the original. It fails whenever the original does. A failure of a step is thrown by
 * {@link #finish}, and by every later one.
 *
 * <p>In the CUDA mode {@code kernel}, a step from {@link #clear} to {@link #finish} can be captured
 * on the gradients' stream. {@link #start} then waits for all ranks to capture theirs. Each replay
 * has the samples and the used parameters of the capture, and its failure is the stream's.
 */
public final class Gradients implements AutoCloseable {
  private final Communicator comm;
  private final GradientLayout layout;
  private final Collectives calls;
  private final Buckets buckets;
  private final Reducer reducer;
  private final AtomicIntegerArray touched;
  private volatile @Nullable Step step;
  private byte[] used;
  private boolean closed;

  private Gradients(Communicator comm, GradientLayout layout) {
    this.comm = comm;
    this.layout = layout;
    this.calls = layout.stream() == null ? comm : comm.on(layout.stream());
    this.buckets = new Buckets(comm, layout);
    this.reducer = new Reducer(comm, layout, buckets);
    this.touched = new AtomicIntegerArray(buckets.parameters());
    this.used = new byte[buckets.parameters()];
  }

  /** Starts on gradients, which are of the given float type unless they are added with another. */
  public static Builder builder(Communicator comm, DataType type) {
    return new Builder(comm, type);
  }

  /**
   * Returns a parameter's gradient: always the same memory, which starts as zeros if it is ours.
   */
  public Buffer of(int parameter) {
    return buckets.gradient(known(parameter));
  }

  /**
   * Collectively copies rank 0's parameters to all ranks, as they should be before the first step.
   *
   * @param parameters of any type, each with as many elements as its gradient, and in its place
   */
  public void broadcast(List<Buffer> parameters) {
    agreeOn("broadcast", parameters);
    parameters.forEach(parameter -> calls.broadcast(parameter, 0));
  }

  /** Sets all gradients to zero, for a backward pass that adds to them. */
  public void clear() {
    requireIdle();
    for (int parameter = 0; parameter < buckets.parameters(); parameter++) {
      calls.local().clear(of(parameter));
      touched.set(parameter, 0);
    }
  }

  /**
   * Collectively starts a step, without waiting. To accumulate several backward passes, call this
   * before the last.
   *
   * @param samples over how many this rank's gradients are the mean, which is their weight in the
   *     average. A rank that has run out of batches passes 0, and its gradients are ignored.
   */
  public void start(long samples) {
    requireIdle();
    require(samples >= 0, "A rank cannot have %s samples.", samples);
    var readiness = new Readiness(buckets, layout.stream(), HelperSupport.of(comm));
    IntPredicate isTouched = parameter -> touched.get(parameter) != 0;
    DeviceStream stream = layout.stream();
    var progress = new Progress(buckets.count());
    step =
        stream != null && stream.isCapturing()
            ? new CapturedStep(reducer, reducer.begin(samples, isTouched), readiness, stream)
            : new ThreadStep(
                HelperSupport.of(comm),
                readiness,
                progress,
                () -> reducer.run(samples, readiness, isTouched, progress));
  }

  /**
   * Says that a backward pass is through with a gradient or, on a GPU, has enqueued that work on
   * the stream. It never blocks. In a started step the gradient is then ours until {@link #finish};
   * before one, this only notes that the parameter is used.
   *
   * @throws IllegalStateException if it has been marked since the step started
   */
  public void markReady(int parameter) {
    touched.set(buckets.ownerOf(known(parameter)), 1);
    Step current = step;
    if (current != null && !current.mark(parameter)) {
      throw new IllegalStateException(
          "Parameter %s has been marked ready twice in one step. To accumulate, start the step before the last backward pass only."
              .formatted(parameter));
    }
  }

  /**
   * Waits until one parameter's gradient is the average or, on a GPU, has the stream wait. It is
   * then the caller's again, to be applied while later buckets travel. Those of the last parameters
   * come first. The step still ends with {@link #finish}.
   *
   * @throws IllegalStateException unless this and all later parameters' buckets are marked ready
   * @throws JcclException if the step has failed, which ends it. On a GPU, only {@link #finish} may
   *     tell of that.
   */
  public void await(int parameter) {
    if (!started().await(buckets.bucketOf(buckets.ownerOf(known(parameter))))) {
      var _ = finish();
    }
  }

  /**
   * Waits until the gradients, or this rank's {@link #shards} of them, are the average over all
   * ranks' samples. One that this rank has not marked since the last step counts as zero here.
   *
   * @return the samples of all ranks; 0 once none has a batch left
   * @throws JcclException if the step failed. An interrupt fails it, and stays set.
   */
  public long finish() {
    Step current = started();
    try {
      IntStream.range(0, buckets.parameters()).forEach(current::mark);
      Reducer.Outcome outcome = current.await();
      used = outcome.used();
      return outcome.samples();
    } finally {
      step = null;
      IntStream.range(0, buckets.parameters()).forEach(parameter -> touched.set(parameter, 0));
    }
  }

  /** Returns whether any rank had a gradient for a parameter in the last step. */
  public boolean isUsed(int parameter) {
    return used[buckets.ownerOf(known(parameter))] != 0;
  }

  /**
   * Collectively returns the Euclidean norm of all averaged gradients, the same on all ranks. It is
   * not finite if, and only if, one of them has overflowed or is NaN.
   */
  public double norm() {
    requireIdle();
    double[] squares = {
      shards().stream().mapToDouble(shard -> calls.local().sumOfSquares(shard.gradient())).sum()
    };
    if (layout.sharded()) {
      comm.allReduce(Buffer.of(squares), ReduceOp.SUM);
    }
    return Math.sqrt(squares[0]);
  }

  /**
   * Collectively scales the averaged gradients down, if their {@link #norm} is finite and above a
   * limit, and returns the norm that they had.
   */
  public double clip(double limit) {
    require(limit > 0, "A norm cannot be limited to %s.", limit);
    double norm = norm();
    if (Double.isFinite(norm) && norm > limit) {
      shards().forEach(shard -> calls.local().scale(shard.gradient(), limit / norm));
    }
    return norm;
  }

  /**
   * Returns what this rank updates, in the order of the parameters: its part of each, which may be
   * none, or all of each if the gradients are not {@link Builder#sharded}.
   */
  public List<Shard> shards() {
    int ranks = layout.sharded() ? comm.size() : 1;
    int rank = layout.sharded() ? comm.rank() : 0;
    List<Shard> shards = new ArrayList<>();
    for (Span span : buckets.spans()) {
      for (Member member : span.members()) {
        long start = Math.max(member.offset(), span.startOfShard(rank, ranks));
        long end = Math.min(member.end(), span.startOfShard(rank + 1, ranks));
        if (start < end) {
          long offset = start - member.offset();
          shards.add(
              new Shard(member.parameter(), offset, member.visible().slice(offset, end - start)));
        }
      }
    }
    shards.sort(Comparator.comparingInt(Shard::parameter));
    return List.copyOf(shards);
  }

  /**
   * Collectively gives all ranks the {@link #shards} of the parameters that each has updated.
   * Without sharding there is nothing to do.
   *
   * @param parameters as for {@link #broadcast}
   */
  public void allGather(List<Buffer> parameters) {
    agreeOn("allGather", parameters);
    for (Span span : layout.sharded() ? buckets.spans() : List.<Span>of()) {
      for (Member member : span.members()) {
        long[] counts = span.shardCounts(comm.size(), member.offset(), member.end());
        Buffer whole = parameters.get(member.parameter());
        Buffer own = whole.slice(Arrays.stream(counts, 0, comm.rank()).sum(), counts[comm.rank()]);
        calls.allGatherV(own, whole, counts);
      }
    }
  }

  /** Collectively frees the buckets. A step that is under way fails, on the other ranks too. */
  @Override
  public void close() {
    Step current = step;
    closed = true;
    if (current != null) {
      step = null;
      current.abandon();
    }
    comm.close();
  }

  private void agreeOn(String call, List<Buffer> parameters) {
    requireIdle();
    CollectiveCheck.requireSame(
        comm,
        call,
        () -> {
          require(
              parameters.size() == buckets.parameters(),
              "there are %s parameters for %s gradients.",
              parameters.size(),
              buckets.parameters());
          for (int i = 0; i < parameters.size(); i++) {
            Buffer given = parameters.get(i);
            require(
                given.count() == of(i).count() && given.isOnDevice() == of(i).isOnDevice(),
                "parameter %s is %s, but its gradient is %s.",
                i,
                given,
                of(i));
          }
          return "parameters of " + parameters.stream().map(Buffer::type).distinct().toList();
        });
  }

  private Step started() {
    Step current = step;
    if (current == null) {
      throw new IllegalStateException("No step has been started.");
    }
    return current;
  }

  private int known(int parameter) {
    if (parameter < 0 || parameter >= buckets.parameters()) {
      throw new IllegalArgumentException(
          "There is no parameter %s among %s.".formatted(parameter, buckets.parameters()));
    }
    return parameter;
  }

  private void requireIdle() {
    if (closed || step != null) {
      throw new IllegalStateException(
          closed ? "The gradients are closed." : "A step is under way; finish it first.");
    }
  }

  /** Collects the layout, which must be the same on all ranks. Not thread-safe. */
  public static final class Builder {
    private final Communicator comm;
    private final DataType type;
    private final List<Parameter> parameters = new ArrayList<>();
    private long bucketBytes = 25 << 20;
    private Options options = Options.builder().build();
    private boolean errorFeedback;
    private boolean sharded;
    private boolean keepUnused;
    private @Nullable BucketHook hook;
    private @Nullable DeviceStream stream;

    private Builder(Communicator comm, DataType type) {
      this.comm = comm;
      this.type = type;
    }

    /** Adds a parameter of so many elements, whose gradient will be a view into a bucket. */
    public Builder add(long count) {
      return add(count, type);
    }

    /** Likewise, with a gradient of another float type. */
    public Builder add(long count, DataType gradientType) {
      parameters.add(new Parameter(count, gradientType, null));
      return this;
    }

    /**
     * Adds a parameter whose gradient is the caller's own floats of any type, which must outlive
     * the gradients. It is reduced where it lies or, below 16 KiB, in a copy that travels with
     * others.
     *
     * <p>The same memory added again, as for tied weights, is one gradient. It is reduced once all
     * its parameters are ready, and its {@link #shards} go by the first of them. Gradients that
     * overlap in any other way are refused.
     */
    public Builder add(Buffer gradient) {
      parameters.add(new Parameter(gradient.count(), gradient.type(), gradient));
      return this;
    }

    /** Sets the size at which a bucket is full: 25 MiB by default, and at most 1 for the first. */
    public Builder bucketBytes(long bytes) {
      this.bucketBytes = bytes;
      return this;
    }

    /** Sets the options of the reductions, such as a wire type or strict determinism. */
    public Builder options(Options options) {
      this.options = Objects.requireNonNull(options, "options");
      return this;
    }

    /**
     * Sets whether what a gradient loses in being rounded to the options' wire type is added to the
     * next step's. That takes as much memory again.
     */
    public Builder errorFeedback(boolean errorFeedback) {
      this.errorFeedback = errorFeedback;
      return this;
    }

    /** Sets whether each rank gets the average of its {@link #shards} only, as in ZeRO. */
    public Builder sharded(boolean sharded) {
      this.sharded = sharded;
      return this;
    }

    /**
     * Sets whether a gradient that no rank has used in a step stays as it is, and does not become
     * zeros. Each bucket then waits for one more small call on the host.
     */
    public Builder keepUnused(boolean keepUnused) {
      this.keepUnused = keepUnused;
      return this;
    }

    /** Has a hook reduce the buckets. */
    public Builder hook(BucketHook hook) {
      this.hook = Objects.requireNonNull(hook, "hook");
      return this;
    }

    /** Puts the gradients on the GPU, where the given stream computes and uses them. */
    public Builder on(DeviceStream stream) {
      this.stream = Objects.requireNonNull(stream, "stream");
      return this;
    }

    /**
     * Collectively compares the layouts, and returns gradients that the caller closes.
     *
     * @throws IllegalArgumentException on all ranks, if one has a bad argument
     * @throws io.jccl.MismatchException on all ranks, naming the first difference
     */
    public Gradients build() {
      var layout =
          new GradientLayout(
              List.copyOf(parameters),
              bucketBytes,
              options,
              errorFeedback,
              sharded,
              keepUnused,
              hook,
              stream);
      CollectiveCheck.requireSame(comm, "Gradients", () -> layout.describe(comm));
      Communicator own = HelperSupport.of(comm).adopt(comm.duplicate(), "gradients");
      try {
        return new Gradients(own, layout);
      } catch (RuntimeException e) {
        try (own) {
          throw e;
        }
      }
    }
  }
}
