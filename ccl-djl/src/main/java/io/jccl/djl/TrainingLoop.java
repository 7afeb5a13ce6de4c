package io.jccl.djl;

import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.translate.TranslateException;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import io.jccl.djl.Position.Pass;
import io.jccl.train.Elastic;
import java.io.IOException;
import java.util.Iterator;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Training on one set of ranks. They go in turns, at each of which a rank either steps or has ended
 * its pass. One that has ended follows the others' steps until all have.
 */
final class TrainingLoop implements AutoCloseable {
  private final Communicator comm;
  private final TrainingState state;
  private final GlobalMetrics metrics;
  private final TrainerSettings settings;
  private final @Nullable Elastic job;
  private final NDManager manager;
  private Replica replica;
  private @Nullable Batches current;
  private @Nullable Batches trained;
  private long samples;
  private boolean hasStepped;

  TrainingLoop(
      Communicator comm,
      TrainingState state,
      GlobalMetrics metrics,
      TrainerSettings settings,
      @Nullable Elastic job,
      NDManager parent) {
    this.comm = comm;
    this.state = state;
    this.metrics = metrics;
    this.settings = settings;
    this.job = job;
    this.manager = parent.newSubManager();
    this.replica = new Replica(comm, state.parameters(), manager, settings);
    reseed();
  }

  /** Forgets what has happened since the state was that which it is again. */
  void rewind() {
    replica.clear();
    metrics.reset();
    samples = 0;
    hasStepped = false;
    reseed();
  }

  Iterator<Batch> iterate(Dataset dataset, @Nullable ExecutorService executor)
      throws IOException, TranslateException {
    if (dataset instanceof OwnData) {
      reseed();
      return new Batches(this, dataset.getData(manager, executor).iterator(), null, Pass.NONE);
    }
    if (!(dataset instanceof RandomAccessDataset indexed)) {
      throw new IllegalArgumentException(
          "Only a RandomAccessDataset can be divided among ranks. Give each its own part of the %s, wrapped in DistributedTrainer.ownData."
              .formatted(dataset.getClass().getName()));
    }
    indexed.prepare();
    Position position = state.position();
    Pass start =
        !hasStepped && position.pass().size() == indexed.size()
            ? position.pass()
            : new Pass(position.steps(), indexed.size(), 0);
    var order = SampleOrder.draw(comm, indexed, position.seedOfOrder(start), start.done());
    reseed();
    return new Batches(this, indexed.getData(manager, order, executor).iterator(), order, start);
  }

  void enter(Batches pass) {
    current = pass;
  }

  /** Counts the samples of a forward pass, by which its gradients are weighted. */
  void count(NDList input) {
    if (!JniUtils.isGradMode()) {
      return;
    }
    trained = current;
    if (current != null) {
      samples += current.takeSamples();
    } else if (!input.isEmpty() && !input.head().isScalar()) {
      samples += input.head().size(0);
    }
  }

  void step() {
    if (samples == 0) {
      // The program has called its block, and not the trainer.
      trained = current;
      samples = current == null ? 1 : Math.max(1, current.takeSamples());
    }
    var _ = takeTurn(true);
  }

  void end(Batches pass) {
    Batches outer = trained;
    current = null;
    trained = pass;
    while (takeTurn(false)) {
      // The others have batches left.
    }
    trained = pass.equals(outer) ? null : outer;
    metrics.combine(comm);
    if (pass.trains()) {
      // A job that goes on from the end of a pass still validates after it.
      if (pass.isResumable()) {
        save(true, true);
      }
      state.moveTo(state.position().afterEpoch());
      if (!pass.isResumable()) {
        save(true, true);
      }
    }
  }

  @Override
  public void close() {
    try (manager) {
      replica.close();
    }
  }

  /** Returns whether any rank has stepped. */
  private boolean takeTurn(boolean steps) {
    int[] any = {steps ? 1 : 0, replica.isStale() ? 1 : 0};
    comm.allReduce(Buffer.of(any), ReduceOp.MAX);
    if (any[0] == 0) {
      return false;
    }
    if (any[1] == 1) {
      replica.close();
      replica = new Replica(comm, state.parameters(), manager, settings);
    }
    replica.step(state.optimizer(), samples, state.position().steps() == 0);
    samples = 0;
    hasStepped = true;
    state.moveTo(state.position().afterStep(trained == null ? Pass.NONE : trained.step()));
    reseed();
    long made = state.position().steps();
    if (trained == null || trained.isResumable()) {
      save(made % settings.checkpointSteps() == 0, made % settings.commitSteps() == 0);
    }
    return true;
  }

  private void save(boolean toFile, boolean toMemory) {
    if (toFile && settings.checkpoint() != null) {
      new CheckpointFile(settings.checkpoint()).save(comm, state);
    }
    if (toMemory && job != null) {
      job.commit();
    }
  }

  /** PyTorch's generator cannot be saved through DJL, so each step starts it anew. */
  private void reseed() {
    manager.getEngine().setRandomSeed(state.position().seedOfStep(comm.rank()));
  }
}
