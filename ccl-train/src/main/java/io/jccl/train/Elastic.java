package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.ReduceOp;
import io.jccl.spi.HelperSupport;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A training loop that outlives its workers. After a failure it rolls back to the last commit, goes
 * on with the survivors, and takes in processes that ask to join.
 *
 * {@snippet :
 * try (Elastic job = Elastic.builder().state(Buffer.of(weights)).state(Buffer.of(step)).connect()) {
 *   job.run(comm -> {
 *     while (step[0] < steps) {
 *       train(comm, step[0]++);
 *       job.commit();
 *     }
 *   });
 * }
 * }
 *
 * <p>The state must be the same on all ranks at each commit, and hold all that the loop needs to go
 * on, such as its place in the data. For one thread.
 */
public final class Elastic implements AutoCloseable {
  private static final long PAUSE_NANOS = 20_000_000;

  private final Snapshot snapshot;
  private final int minRanks;
  private final Duration patience;
  private final JoinWatcher watcher;
  private Communicator comm;
  private boolean isRunning;
  private boolean hasJoiners;

  /** A part of what is committed. */
  public interface State {
    /** Returns a copy of it, in an array that is not changed afterwards. */
    byte[] save();

    /** Sets it to what {@link #save} returned, perhaps on another rank. */
    void restore(byte[] saved);
  }

  /** Unwinds the loop, so that it starts again on more ranks. */
  private static final class Regrouping extends RuntimeException {
    private static final long serialVersionUID = 1;

    Regrouping() {
      super("Processes are joining. Let this pass on to Elastic.run.", null, false, false);
    }
  }

  private Elastic(Builder builder, Communicator first) {
    this.snapshot = new Snapshot(List.copyOf(builder.parts));
    this.minRanks = builder.minRanks;
    this.patience = builder.patience;
    this.comm = first;
    this.watcher = new JoinWatcher();
  }

  /** Starts on a job with no state. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs a loop until it has returned on all ranks. It is called anew, with another communicator,
   * whenever ranks have been lost or have joined; all then have the state of the latest commit. At
   * first all have rank 0's. The loop makes and closes whatever depends on the communicator, such
   * as {@link Gradients}, and lets all exceptions pass.
   *
   * @throws JcclException if a call fails though no rank is lost, since it would again; if too few
   *     ranks are left for too long; or if the others have gone on without this one
   */
  public void run(Consumer<Communicator> loop) {
    require(!isRunning, "The loop is running already.");
    if (!HelperSupport.of(comm).isNewcomer() || snapshot.exists()) {
      snapshot.take();
    }
    isRunning = true;
    try {
      while (!runOnce(loop)) {
        growIfAsked();
      }
    } catch (RuntimeException | Error e) {
      comm.abortAll(e.toString());
      throw e;
    } finally {
      isRunning = false;
      watcher.watch(null);
    }
  }

  /**
   * Collectively keeps a copy of the state, for the job to go back to. If processes are waiting to
   * join, it throws what {@link #run} catches to take them in.
   */
  public void commit() {
    if (!isRunning) {
      throw new IllegalStateException("Only the loop that run has called can commit.");
    }
    snapshot.take();
    if (anyoneAsks()) {
      throw new Regrouping();
    }
  }

  /** Returns the communicator of the present ranks, which lives until they change. */
  public Communicator communicator() {
    return comm;
  }

  @Override
  public void close() {
    watcher.stop();
    comm.close();
  }

  /** Returns whether all have finished. If not, the communicator is now that of the survivors. */
  private boolean runOnce(Consumer<Communicator> loop) {
    boolean hasFinished = false;
    JcclException failure = null;
    hasJoiners = false;
    watcher.watch(comm);
    try {
      if (!snapshot.spread(comm)) {
        throw new IllegalStateException("All ranks that had the job's state are lost.");
      }
      awaitEnoughRanks();
      loop.accept(comm);
      hasFinished = true;
    } catch (Regrouping _) {
      hasJoiners = true;
    } catch (JcclException e) {
      failure = e;
      comm.abortAll(String.valueOf(e.getMessage()));
    }
    // The vote is in the same place on all survivors, wherever each was when it threw.
    if (comm.agree(hasFinished)) {
      var _ = comm.failure(); // A rank that is lost now has done its part.
      return true;
    }
    hasJoiners = !comm.agree(!hasJoiners);
    int before = comm.size();
    replace(comm.shrink());
    if (comm.size() == before && !hasJoiners) {
      throw failure != null ? failure : new JcclException("The loop has failed on another rank.");
    }
    if (failure != null && comm.rank() == 0) {
      log("%s ranks go back to their last commit. %s".formatted(comm.size(), failure.getMessage()));
    }
    return false;
  }

  private void awaitEnoughRanks() {
    if (comm.size() < minRanks && comm.rank() == 0) {
      log("Only %s ranks are left, and the job waits for %s.".formatted(comm.size(), minRanks));
    }
    long start = System.nanoTime();
    while (comm.size() < minRanks) {
      if (anyoneAsks()) {
        throw new Regrouping();
      }
      if (Duration.ofNanos(System.nanoTime() - start).compareTo(patience) > 0) {
        throw new JcclTimeoutException(
            "The job has waited %s s with %s of the %s ranks that it needs."
                .formatted(patience.toSeconds(), comm.size(), minRanks));
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private boolean anyoneAsks() {
    int[] asks = {watcher.hasSeenAny() ? 1 : 0};
    comm.allReduce(Buffer.of(asks), ReduceOp.MAX);
    return asks[0] == 1;
  }

  private void growIfAsked() {
    try {
      if (hasJoiners) {
        replace(comm.grow());
      }
    } catch (JcclException e) {
      // All have thrown, and the next turn finds the communicator failed.
      comm.abort(String.valueOf(e.getMessage()));
    }
  }

  private void replace(Communicator next) {
    Communicator old = comm;
    comm = next;
    watcher.watch(null);
    try {
      old.close();
    } catch (JcclException _) {
      // If a rank has been lost since, the new communicator tells of it too.
    }
  }

  private static void log(String line) {
    System.getLogger("io.jccl").log(Level.WARNING, line);
  }

  /** Collects the state, which must have the same parts on all ranks. Not thread-safe. */
  public static final class Builder {
    private final List<Snapshot.Part> parts = new ArrayList<>();
    private int minRanks = 1;
    private Duration patience = Duration.ofMinutes(10);

    private Builder() {}

    /** Adds a buffer in host memory that no communicator owns. */
    public Builder state(Buffer memory) {
      require(!memory.isOnDevice(), "%s needs a State that copies it.", memory);
      parts.add(new Snapshot.OfMemory(memory.segment()));
      return this;
    }

    /** Adds anything else. */
    public Builder state(State part) {
      parts.add(new Snapshot.OfState(part));
      return this;
    }

    /**
     * Sets the fewest ranks that may train; 1 by default. Fewer wait for others to join, for a time
     * at most. If the network splits, each side with so many goes on by itself.
     */
    public Builder minRanks(int ranks, Duration longestWait) {
      require(ranks > 0, "A job cannot run on %s ranks.", ranks);
      this.minRanks = ranks;
      this.patience = longestWait;
      return this;
    }

    /** Likewise, with a wait of ten minutes. */
    public Builder minRanks(int ranks) {
      return minRanks(ranks, patience);
    }

    /** Does {@link Communicator#connect()}, and returns a job that the caller closes. */
    public Elastic connect() {
      return connect(Config.builder().build());
    }

    /** Likewise with some settings. */
    public Elastic connect(Config config) {
      return takeOver(Communicator.connect(config));
    }

    /** Returns a job that owns a communicator, from {@code connect} or {@code join}. */
    public Elastic takeOver(Communicator comm) {
      return new Elastic(this, comm);
    }
  }
}
