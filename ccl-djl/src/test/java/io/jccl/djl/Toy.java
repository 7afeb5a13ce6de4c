package io.jccl.djl;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.nn.norm.Dropout;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import java.util.Random;
import java.util.stream.IntStream;

/** A small problem: which of three features is the largest. */
final class Toy {
  static final Shape INPUT = new Shape(1, 3);
  static final int BATCH = 16;

  /** Its last batch leaves the third of three ranks without a share. */
  static final int SAMPLES = 6 * BATCH + 5;

  static final int STEPS_IN_AN_EPOCH = 7;

  private Toy() {}

  /**
   * Returns a model, having seeded the engine.
   *
   * @param isNoisy whether it has BatchNorm and dropout
   */
  static Model model(int seed, boolean isNoisy) {
    Engine.getInstance().setRandomSeed(seed);
    var network =
        new SequentialBlock().add(Linear.builder().setUnits(40).optBias(!isNoisy).build());
    if (isNoisy) {
      network.add(BatchNorm.builder().build()).add(Dropout.builder().optRate(0.2f).build());
    }
    network.add(Activation.tanhBlock()).add(Linear.builder().setUnits(110).build());
    Model model = Model.newInstance("toy");
    model.setBlock(network.add(Activation.tanhBlock()).add(Linear.builder().setUnits(3).build()));
    return model;
  }

  static DefaultTrainingConfig config(Optimizer optimizer) {
    return new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
        .optOptimizer(optimizer)
        .addEvaluator(new Accuracy())
        .addTrainingListeners(TrainingListener.Defaults.basic());
  }

  /** Its rate depends on the number of updates. */
  static Optimizer adam() {
    Tracker rate = Tracker.factor().setBaseValue(0.01f).setFactor(0.97f).build();
    return Optimizer.adam().optLearningRateTracker(rate).build();
  }

  static Optimizer sgd() {
    return Optimizer.sgd().setLearningRateTracker(Tracker.fixed(0.02f)).optMomentum(0.5f).build();
  }

  static ArrayDataset data(NDManager manager, int samples, boolean shuffles) {
    var random = new Random(samples);
    float[][] points = new float[samples][];
    float[] labels = new float[samples];
    for (int i = 0; i < samples; i++) {
      float[] x = {random.nextFloat(), random.nextFloat(), random.nextFloat()};
      points[i] = x;
      labels[i] = IntStream.range(0, 3).reduce((a, b) -> x[a] > x[b] ? a : b).orElseThrow();
    }
    return new ArrayDataset.Builder()
        .setData(manager.create(points))
        .optLabels(manager.create(labels))
        .setSampling(BATCH, shuffles)
        .build();
  }

  static double[] weightsOf(Model model) {
    return model.getBlock().getParameters().values().stream()
        .map(parameter -> parameter.getArray().toFloatArray())
        .flatMapToDouble(floats -> IntStream.range(0, floats.length).mapToDouble(i -> floats[i]))
        .toArray();
  }
}
