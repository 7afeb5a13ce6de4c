package io.jccl.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.optimizer.Optimizer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.train.Gradients;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A model's gradients and running statistics, averaged in PyTorch's own memory. */
final class Replica implements AutoCloseable {
  private final List<Parameter> parameters;
  private final List<Parameter> trained;
  private final List<Parameter> statistics;
  private final TrainerSettings settings;

  /** Its handles keep the gradients' memory alive, whatever the program does to the model. */
  private final NDManager handles;

  private final List<Long> addresses;
  private final Gradients gradients;

  /** Null if there are no statistics. */
  private final @Nullable Gradients averages;

  Replica(
      Communicator comm, List<Parameter> parameters, NDManager manager, TrainerSettings settings) {
    this.parameters = parameters;
    this.settings = settings;
    this.trained = trainedAmong(parameters);
    this.statistics = parameters.stream().filter(Replica::isStatistic).toList();
    this.handles = manager.newSubManager();
    List<NDArray> tensors = trained.stream().map(this::keepGradient).toList();
    this.addresses = addresses();
    this.gradients =
        layoutOf(comm, tensors)
            .options(settings.options())
            .bucketBytes(settings.bucketBytes())
            .build();
    // They are apart from the gradients so that no wire type rounds them.
    this.averages =
        statistics.isEmpty()
            ? null
            : layoutOf(comm, statistics.stream().map(Parameter::getArray).toList()).build();
  }

  /** Returns whether parameters have been frozen or thawed, or their memory has moved. */
  boolean isStale() {
    return !trained.equals(trainedAmong(parameters)) || !addresses.equals(addresses());
  }

  /** Collectively averages and updates. */
  void step(Optimizer optimizer, long samples, boolean isFirst) {
    begin(gradients, trained, samples);
    boolean needsNorm = isFirst || settings.clipNorm() < Double.POSITIVE_INFINITY;
    if (needsNorm) {
      gradients.finish();
      if (gradients.clip(settings.clipNorm()) == 0 && isFirst) {
        throw new IllegalStateException(
            "All gradients are zero. Call backward on the loss before the step.");
      }
    }
    for (int i = trained.size() - 1; i >= 0; i--) {
      if (!needsNorm) {
        gradients.await(i);
      }
      NDArray weight = trained.get(i).getArray();
      try (NDArray gradient = weight.getGradient()) {
        optimizer.update(trained.get(i).getId(), weight, gradient);
      }
    }
    if (!needsNorm) {
      gradients.finish();
    }
    if (averages != null) {
      begin(averages, statistics, samples);
      averages.finish();
    }
  }

  /** Forgets what backward passes have left. */
  void clear() {
    gradients.clear();
  }

  @Override
  public void close() {
    try (handles;
        averages) {
      gradients.close();
    }
  }

  private static void begin(Gradients reduction, List<Parameter> of, long samples) {
    reduction.start(samples);
    IntStream.range(0, of.size()).forEach(reduction::markReady);
  }

  private static Gradients.Builder layoutOf(Communicator comm, List<NDArray> tensors) {
    Gradients.Builder layout = Gradients.builder(comm, DataType.FLOAT32);
    AllRanks.attempt(
        comm,
        "The model cannot be trained",
        () -> {
          for (NDArray tensor : tensors) {
            layout.add(Tensors.memoryOf(comm, tensor));
            Tensors.streamOf(comm, tensor).ifPresent(layout::on);
          }
        });
    return layout;
  }

  private List<Long> addresses() {
    List<Long> found = new ArrayList<>();
    for (Parameter parameter : trained) {
      try (NDArray gradient = JniUtils.getGradient(Tensors.ofPyTorch(parameter.getArray()))) {
        found.add(gradient == null ? 0 : Libtorch.addressOf(((PtNDArray) gradient).getHandle()));
      }
    }
    statistics.forEach(each -> found.add(Tensors.addressOf(each.getArray())));
    return found;
  }

  /** PyTorch makes a gradient in the first backward pass that reaches it, and then adds to it. */
  private NDArray keepGradient(Parameter parameter) {
    PtNDArray weight = Tensors.ofPyTorch(parameter.getArray());
    boolean wasCollecting = JniUtils.isGradMode();
    JniUtils.setGradMode(true);
    try (NDArray sum = weight.sum();
        NDArray zero = sum.zerosLike()) {
      JniUtils.backward((PtNDArray) sum, (PtNDArray) zero, false, false);
    } finally {
      JniUtils.setGradMode(wasCollecting);
    }
    NDArray gradient = weight.getGradient();
    gradient.attach(handles);
    return gradient;
  }

  private static List<Parameter> trainedAmong(List<Parameter> all) {
    return all.stream().filter(Parameter::requiresGradient).toList();
  }

  private static boolean isStatistic(Parameter parameter) {
    return !parameter.requiresGradient()
        && (parameter.getType() == Parameter.Type.RUNNING_MEAN
            || parameter.getType() == Parameter.Type.RUNNING_VAR);
  }
}
