package io.jccl.djl;

import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.translate.TranslateException;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.Options;
import io.jccl.train.Elastic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Trainer} whose ranks train one model together, each on a share of every batch.
 *
 * {@snippet :
 * try (var trainer = DistributedTrainer.connect(model, config)) {
 *   trainer.initialize(shape);
 *   EasyTrain.fit(trainer, epochs, train, test);
 * }
 * }
 *
 * <p>{@link #initialize}, {@link #iterateDataset} and the end of its loop, {@link #step}, the
 * checkpoints, the listeners' {@code onEpoch} and {@link #close} are collective. They throw {@link
 * JcclException} if a rank fails. For one thread, and one trainer at a time in a process.
 */
public final class DistributedTrainer extends Trainer {
  private final Supplier<Communicator> comm;
  private final @Nullable Elastic job;
  private final boolean ownsCommunicator;
  private final TrainingState state;
  private final GlobalMetrics metrics;
  private final TrainerSettings settings;
  private @Nullable TrainingLoop trainingLoop;
  private boolean closed;

  /** Training that goes on from {@link #epoch} or {@link #steps}, whenever it is called. */
  @FunctionalInterface
  public interface Loop {
    /** Trains until the end, and lets all exceptions pass. */
    void run() throws IOException, TranslateException;
  }

  private DistributedTrainer(
      Builder builder, TrainingState state, Supplier<Communicator> comm, @Nullable Elastic job) {
    // The listeners may call this trainer while it is being made.
    var global = new GlobalMetrics();
    this.comm = comm;
    this.job = job;
    this.ownsCommunicator = builder.given == null;
    this.state = state;
    this.metrics = global;
    this.settings = builder.settings();
    super(builder.model, RankConfig.of(builder.model, builder.config, global, comm));
  }

  /** Does {@link Communicator#connect()}, and returns a trainer that the caller closes. */
  public static DistributedTrainer connect(Model model, TrainingConfig config) {
    return builder(model, config).build();
  }

  /** Starts on a trainer with more choices. */
  public static Builder builder(Model model, TrainingConfig config) {
    return new Builder(model, config);
  }

  /**
   * Marks a dataset as this rank's own, for {@link #iterateDataset} to give whole. The ranks' may
   * have different numbers of batches. A pass over one resumes only from its start or its end.
   */
  public static Dataset ownData(Dataset dataset) {
    return new OwnData(dataset);
  }

  /** Returns the communicator of the present ranks, for calls of your own. */
  public Communicator communicator() {
    return comm.get();
  }

  /** Returns this process's present rank. */
  public int rank() {
    return comm.get().rank();
  }

  /** Returns how many passes with steps have ended, those before a checkpoint too. */
  public int epoch() {
    return position().epoch();
  }

  /** Returns how many steps have been made, those before a checkpoint too. */
  public long steps() {
    return position().steps();
  }

  /** Also gives all ranks the parameters of rank 0, or those of the builder's checkpoint. */
  @Override
  public void initialize(Shape... shapes) {
    super.initialize(shapes);
    if (job == null) {
      var _ = trainingLoop();
    }
  }

  /**
   * Returns this rank's share of each batch that the dataset's sampler makes, so its batch size is
   * that of all ranks together. A short last batch may leave this rank without a share.
   *
   * @throws IllegalArgumentException unless it is a {@code RandomAccessDataset} whose batches have
   *     a sample for each rank, or {@link #ownData}
   */
  @Override
  public Iterable<Batch> iterateDataset(Dataset dataset) throws IOException, TranslateException {
    Iterator<Batch> batches = trainingLoop().iterate(dataset, getExecutorService().orElse(null));
    return () -> batches;
  }

  @Override
  public NDList forward(NDList input) {
    trainingLoop().count(input);
    return super.forward(input);
  }

  @Override
  public NDList forward(NDList data, NDList labels) {
    trainingLoop().count(data);
    return super.forward(data, labels);
  }

  /**
   * Averages the gradients and BatchNorm's running statistics, each rank's weighted by its samples
   * since the last step, and updates the parameters. It also seeds the engine anew.
   */
  @Override
  public void step() {
    long begin = System.nanoTime();
    trainingLoop().step();
    addMetric("step", begin);
  }

  /**
   * Has rank 0 write the parameters, the optimizer's state and the place in the data. The file
   * replaces an earlier checkpoint only when it is complete, and never any other file.
   */
  public void saveCheckpoint(Path file) {
    var _ = trainingLoop();
    new CheckpointFile(file).save(comm.get(), state);
  }

  /**
   * Goes on from a checkpoint on rank 0's disk, which any number of ranks may have written.
   *
   * @return false if there is no such file
   * @throws JcclException on all ranks if it is damaged, or of another model. Nothing has changed.
   */
  public boolean loadCheckpoint(Path file) {
    TrainingLoop present = trainingLoop();
    boolean found = new CheckpointFile(file).load(comm.get(), state);
    if (found) {
      present.rewind();
    }
    return found;
  }

  /**
   * Runs a loop. In an {@link Builder#elastic} job it runs it anew from the last commit whenever
   * ranks have been lost or have joined, as {@link Elastic#run} does.
   */
  public void run(Loop loop) throws IOException, TranslateException {
    if (job == null) {
      loop.run();
      return;
    }
    requireInitialized();
    try {
      job.run(ranks -> runOn(ranks, loop));
    } catch (LoopException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      }
      throw (TranslateException) Objects.requireNonNull(e.getCause());
    }
  }

  /** Also closes the communicator, unless the builder was given it. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (Elastic _ = job;
        Communicator _ = ownsCommunicator ? comm.get() : null) {
      try (TrainingLoop _ = trainingLoop) {
        trainingLoop = null;
      } finally {
        super.close();
      }
    }
  }

  private void runOn(Communicator ranks, Loop loop) {
    if (settings.checkpoint() != null && state.position().steps() == 0) {
      var _ = new CheckpointFile(settings.checkpoint()).load(ranks, state);
    }
    try (var present = new TrainingLoop(ranks, state, metrics, settings, job, getManager())) {
      trainingLoop = present;
      present.rewind();
      loop.run();
    } catch (IOException | TranslateException e) {
      throw new LoopException(e);
    } finally {
      trainingLoop = null;
    }
  }

  private Position position() {
    if (job == null && !closed && state.isInitialized()) {
      var _ = trainingLoop();
    }
    return state.position();
  }

  private TrainingLoop trainingLoop() {
    if (trainingLoop == null) {
      if (closed || job != null) {
        throw new IllegalStateException(
            closed ? "The trainer is closed." : "An elastic trainer works only inside its run.");
      }
      requireInitialized();
      Path file = settings.checkpoint();
      if (file == null || !new CheckpointFile(file).load(comm.get(), state)) {
        state.spread(comm.get());
      }
      trainingLoop = new TrainingLoop(comm.get(), state, metrics, settings, null, getManager());
    }
    return trainingLoop;
  }

  private void requireInitialized() {
    if (!state.isInitialized()) {
      throw new IllegalStateException("Call initialize first, so that all ranks can start alike.");
    }
  }

  /** Carries a loop's checked exception through the elastic job. */
  private static final class LoopException extends RuntimeException {
    private static final long serialVersionUID = 1;

    LoopException(Exception cause) {
      super(cause);
    }
  }

  /** Collects the choices, which must be the same on all ranks. Not thread-safe. */
  public static final class Builder {
    private final Model model;
    private final TrainingConfig config;
    private @Nullable Communicator given;
    private Options options = Options.builder().build();
    private long bucketBytes = 25 << 20;
    private double clipNorm = Double.POSITIVE_INFINITY;
    private @Nullable Path checkpoint;
    private long checkpointSteps = Long.MAX_VALUE;
    private Elastic.@Nullable Builder elastic;
    private long commitSteps = Long.MAX_VALUE;

    private Builder(Model model, TrainingConfig config) {
      this.model = model;
      this.config = config;
    }

    /** Trains on a communicator that the caller closes, unless an elastic job takes it over. */
    public Builder communicator(Communicator comm) {
      this.given = Objects.requireNonNull(comm, "comm");
      return this;
    }

    /** Sets the options with which gradients are reduced, such as a wire type. */
    public Builder options(Options options) {
      this.options = Objects.requireNonNull(options, "options");
      return this;
    }

    /** Does {@link io.jccl.train.Gradients.Builder#bucketBytes}. */
    public Builder bucketBytes(long bytes) {
      this.bucketBytes = bytes;
      return this;
    }

    /** Limits the Euclidean norm of all averaged gradients. No update then overlaps a reduction. */
    public Builder clipNorm(double limit) {
      this.clipNorm = positive(limit, "A norm cannot be limited to ");
      return this;
    }

    /** Resumes from a file if it exists, and saves to it every so many steps and every epoch. */
    public Builder checkpoint(Path file, long everySteps) {
      this.checkpointSteps = positive(everySteps, "The steps between checkpoints cannot be ");
      this.checkpoint = Objects.requireNonNull(file, "file");
      return this;
    }

    /**
     * Has {@link #run} outlive its workers. It commits every so many steps and every epoch, each
     * time copying the trainer's state, which must be under 2 GiB.
     *
     * @param job with the least number of ranks, and any state of your own
     */
    public Builder elastic(Elastic.Builder job, long everySteps) {
      this.commitSteps = positive(everySteps, "The steps between commits cannot be ");
      this.elastic = Objects.requireNonNull(job, "job");
      return this;
    }

    /** Connects unless there is a communicator, and returns a trainer that the caller closes. */
    public DistributedTrainer build() {
      var state = new TrainingState(model, config.getOptimizer());
      if (checkpoint != null || elastic != null) {
        state.requireSavable();
      }
      Communicator first = given == null ? Communicator.connect() : given;
      var job = new AtomicReference<@Nullable Elastic>();
      Supplier<Communicator> present =
          () -> Optional.ofNullable(job.get()).map(Elastic::communicator).orElse(first);
      if (elastic != null) {
        job.set(elastic.state(new CommittedState(state, present)).takeOver(first));
      }
      try {
        return new DistributedTrainer(this, state, present, job.get());
      } catch (RuntimeException e) {
        try (Elastic _ = job.get();
            Communicator _ = given == null ? first : null) {
          throw e;
        }
      }
    }

    private TrainerSettings settings() {
      return new TrainerSettings(
          options, bucketBytes, clipNorm, checkpoint, checkpointSteps, commitSteps);
    }

    private static <N extends Number> N positive(N value, String complaint) {
      if (!(value.doubleValue() > 0)) {
        throw new IllegalArgumentException(complaint + value + ".");
      }
      return value;
    }
  }
}
