package io.jccl.djl;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingResult;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.listener.LoggingTrainingListener;
import ai.djl.training.listener.TrainingListenerAdapter;
import ai.djl.translate.TranslateException;
import io.jccl.train.Elastic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** One rank of a test. Its arguments are such as "noisy" and "die=9". */
final class Worker {
  static final int EPOCHS = 3;

  private final Map<String, String> options = new HashMap<>();
  private final int rank = Integer.parseInt(System.getenv().getOrDefault("JCCL_RANK", "0"));
  private final boolean isOriginal = !Boolean.parseBoolean(System.getenv("JCCL_JOIN"));

  void main(String[] args) throws Exception {
    Arrays.stream(args)
        .forEach(arg -> options.put(arg.split("=")[0], arg.replaceFirst(".*?=", "")));
    boolean isNoisy = has("noisy") || (has("odd") && rank == 1);
    // Other ranks start from other weights.
    try (Model model = Toy.model(1 + rank, isNoisy)) {
      DefaultTrainingConfig config = Toy.config(has("noisy") ? Toy.adam() : Toy.sgd());
      config.addTrainingListeners(new Events(), new Reporter());
      try (DistributedTrainer trainer = builder(model, config).build()) {
        trainer.initialize(Toy.INPUT);
        trainer.run(() -> train(trainer));
        TrainingResult result = trainer.getTrainingResult();
        IO.println("steps " + trainer.steps() + " of " + trainer.communicator().size());
        IO.println("accuracy " + result.getValidateEvaluation("Accuracy"));
      }
      IO.println("weights " + join(Toy.weightsOf(model)));
    }
  }

  private DistributedTrainer.Builder builder(Model model, DefaultTrainingConfig config) {
    DistributedTrainer.Builder builder = DistributedTrainer.builder(model, config).bucketBytes(999);
    if (has("checkpoint")) {
      builder.checkpoint(Path.of(options.get("checkpoint")), 4);
    }
    if (has("elastic")) {
      builder.elastic(Elastic.builder().minRanks(Integer.parseInt(options.get("elastic"))), 3);
    }
    return builder;
  }

  private void train(DistributedTrainer trainer) throws IOException, TranslateException {
    Dataset train = Toy.data(trainer.getManager(), Toy.SAMPLES, !has("inOrder"));
    if (has("own")) {
      train = DistributedTrainer.ownData(Toy.data(trainer.getManager(), 20 + 30 * rank, true));
    }
    if (has("byHand")) {
      accumulate(trainer, train);
    }
    EasyTrain.fit(
        trainer, EPOCHS - trainer.epoch(), train, Toy.data(trainer.getManager(), 35, false));
  }

  /** Steps after every second batch, with the first layer frozen halfway. */
  static void accumulate(Trainer trainer, Dataset train) throws IOException, TranslateException {
    int batches = 0;
    for (Batch batch : trainer.iterateDataset(train)) {
      try (batch) {
        if (++batches > 6) {
          continue;
        }
        try (GradientCollector collector = trainer.newGradientCollector()) {
          NDArray loss =
              trainer.getLoss().evaluate(batch.getLabels(), trainer.forward(batch.getData()));
          collector.backward(loss);
        }
        if (batches % 2 == 0) {
          trainer.step();
          trainer.getModel().getBlock().getChildren().valueAt(0).freezeParameters(batches == 2);
        }
      }
    }
  }

  private boolean has(String option) {
    return options.containsKey(option);
  }

  /** The launcher would break a line of decimals up. */
  private static String join(double[] values) {
    return Arrays.stream(values)
        .mapToObj(value -> Integer.toHexString(Float.floatToIntBits((float) value)))
        .collect(Collectors.joining(" "));
  }

  private final class Events extends TrainingListenerAdapter {
    @Override
    public void onTrainingBatch(Trainer trainer, BatchData batch) {
      String next = Long.toString(((DistributedTrainer) trainer).steps());
      if (next.equals(options.get("die")) && rank == 0 && isOriginal) {
        Runtime.getRuntime().halt(9);
      }
      if (next.equals(options.get("throw")) && rank == 1) {
        throw new ArithmeticException("no good");
      }
      assertThat(batch.getBatch().getProgress()).isPositive();
    }
  }

  private static final class Reporter extends LoggingTrainingListener {
    @Override
    public void onTrainingBatch(Trainer trainer, BatchData batch) {
      IO.println("progress " + batch.getBatch().getProgress());
    }

    @Override
    public void onValidationBatch(Trainer trainer, BatchData batch) {}
  }
}
