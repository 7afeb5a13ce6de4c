package io.jccl.djl;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.training.EasyTrain;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.util.Progress;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What needs no second rank. */
class OneRankTest {
  @AutoClose
  final Communicator comm = Communicator.connect(Config.builder().rank(0).size(1).build());

  @AutoClose final Model model = Toy.model(1, false);
  private final NDManager manager = model.getNDManager();

  @Test
  void aBufferIsTheTensorsOwnMemory() {
    NDArray table = manager.create(new double[][] {{1, 2}, {3, 4}});
    Buffer row = Tensors.memoryOf(comm, table.get(1));
    assertThat(row).hasToString("2 x FLOAT64");
    row.segment().setAtIndex(JAVA_DOUBLE, 1, 9);
    assertThat(table.toDoubleArray()).containsExactly(1, 2, 3, 9);
    assertThat(Tensors.memoryOf(comm, manager.create(7)).count()).isOne();
    assertThat(Tensors.callsFor(comm, table)).isSameAs(comm);
  }

  @Test
  void aTensorThatWouldNeedACopyIsRefused() {
    NDArray table = manager.create(new float[][] {{1, 2}, {3, 4}});
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensors.memoryOf(comm, table.transpose()))
        .withMessageContaining("do not lie in order");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensors.memoryOf(comm, table.toSparse(SparseFormat.COO)))
        .withMessageContaining("sparse");
  }

  @Test
  void eachEpochHasEverySampleInANewOrder() throws Exception {
    List<List<Object>> epochs = List.of(new ArrayList<>(), new ArrayList<>());
    try (DistributedTrainer trainer = builder(Toy.sgd()).build()) {
      trainer.initialize(Toy.INPUT);
      for (List<Object> seen : epochs) {
        for (Batch batch : trainer.iterateDataset(Toy.data(manager, Toy.SAMPLES, true))) {
          seen.addAll(batch.getIndices());
          EasyTrain.trainBatch(trainer, batch);
          trainer.step();
        }
        assertThat(seen).hasSize(Toy.SAMPLES).doesNotHaveDuplicates();
      }
    }
    assertThat(epochs.getFirst()).isNotEqualTo(epochs.getLast());
  }

  @Test
  void clippingLimitsTheLengthOfAStep() throws Exception {
    Optimizer plain = Optimizer.sgd().setLearningRateTracker(Tracker.fixed(1)).build();
    try (DistributedTrainer trainer = builder(plain).clipNorm(0.125).build()) {
      trainer.initialize(Toy.INPUT);
      double[] before = Toy.weightsOf(model);
      EasyTrain.fit(trainer, 1, Toy.data(manager, Toy.BATCH, false), null);
      double[] after = Toy.weightsOf(model);
      double squares =
          IntStream.range(0, after.length)
              .mapToDouble(i -> Math.pow(after[i] - before[i], 2))
              .sum();
      assertThat(Math.sqrt(squares)).isCloseTo(0.125, within(1e-5));
    }
  }

  @Test
  void misuseIsNamed() {
    var stream =
        new Dataset() {
          @Override
          public Iterable<Batch> getData(NDManager unused) {
            return List.of();
          }

          @Override
          public void prepare(Progress progress) {}
        };
    try (DistributedTrainer trainer = builder(Toy.sgd()).build()) {
      assertThatIllegalStateException()
          .isThrownBy(trainer::step)
          .withMessageContaining("initialize");
      trainer.initialize(Toy.INPUT);
      assertThatIllegalStateException().isThrownBy(trainer::step).withMessageContaining("backward");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> trainer.iterateDataset(stream))
          .withMessageContaining("ownData");
    }
  }

  private DistributedTrainer.Builder builder(Optimizer optimizer) {
    return DistributedTrainer.builder(model, Toy.config(optimizer)).communicator(comm);
  }
}
