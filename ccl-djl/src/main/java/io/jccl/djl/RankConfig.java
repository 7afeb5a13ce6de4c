package io.jccl.djl;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import ai.djl.training.listener.LoggingTrainingListener;
import ai.djl.training.listener.MemoryTrainingListener;
import ai.djl.training.listener.SaveModelTrainingListener;
import ai.djl.training.listener.TimeMeasureTrainingListener;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.listener.TrainingListenerAdapter;
import io.jccl.Communicator;
import java.util.List;
import java.util.function.Supplier;

/** Turns the configuration of one process into that of a rank. */
final class RankConfig {
  /** DJL's listeners that print, or write files. */
  private static final List<Class<?>> OF_ONE_RANK =
      List.of(
          LoggingTrainingListener.class,
          MemoryTrainingListener.class,
          SaveModelTrainingListener.class,
          TimeMeasureTrainingListener.class);

  private RankConfig() {}

  /** Also has the model take the initializers, which only its own trainers make it do. */
  static TrainingConfig of(
      Model model, TrainingConfig given, GlobalMetrics metrics, Supplier<Communicator> comm) {
    var config =
        new DefaultTrainingConfig(metrics.wrap(given.getLossFunction()))
            .optOptimizer(given.getOptimizer())
            .optExecutorService(given.getExecutorService())
            .optDevices(new Device[] {deviceOf(model, given)});
    given.getInitializers().forEach(pair -> config.optInitializer(pair.getKey(), pair.getValue()));
    model.newTrainer(config).close();
    given.getEvaluators().forEach(own -> config.addEvaluator(metrics.wrap(own)));
    config.addTrainingListeners(
        new TrainingListenerAdapter() {
          @Override
          public void onEpoch(Trainer trainer) {
            metrics.combine(comm.get());
          }
        });
    for (TrainingListener listener : given.getTrainingListeners()) {
      boolean reports = OF_ONE_RANK.stream().anyMatch(type -> type.isInstance(listener));
      config.addTrainingListeners(reports ? new OfFirstRank(listener, comm) : listener);
    }
    return config;
  }

  private static Device deviceOf(Model model, TrainingConfig given) {
    Device device = model.getNDManager().getDevice();
    if (!List.of(given.getDevices()).contains(device)) {
      throw new IllegalArgumentException(
          "A rank trains where its model is, on %s, but the configuration has %s."
              .formatted(device, List.of(given.getDevices())));
    }
    return device;
  }

  /** Asks each time, since in an elastic job any process may come to be rank 0. */
  private static final class OfFirstRank implements TrainingListener {
    private final TrainingListener listener;
    private final Supplier<Communicator> comm;
    private boolean hasBegun;

    OfFirstRank(TrainingListener listener, Supplier<Communicator> comm) {
      this.listener = listener;
      this.comm = comm;
    }

    @Override
    public void onTrainingBegin(Trainer trainer) {
      tell(trainer, () -> {});
    }

    @Override
    public void onTrainingBatch(Trainer trainer, BatchData batch) {
      tell(trainer, () -> listener.onTrainingBatch(trainer, batch));
    }

    @Override
    public void onValidationBatch(Trainer trainer, BatchData batch) {
      tell(trainer, () -> listener.onValidationBatch(trainer, batch));
    }

    @Override
    public void onEpoch(Trainer trainer) {
      tell(trainer, () -> listener.onEpoch(trainer));
    }

    @Override
    public void onTrainingEnd(Trainer trainer) {
      tell(trainer, () -> listener.onTrainingEnd(trainer));
    }

    private void tell(Trainer trainer, Runnable event) {
      if (comm.get().rank() == 0) {
        if (!hasBegun) {
          hasBegun = true;
          listener.onTrainingBegin(trainer);
        }
        event.run();
      }
    }
  }
}
