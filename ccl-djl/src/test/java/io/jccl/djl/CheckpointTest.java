package io.jccl.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.nn.Parameter;
import ai.djl.nn.core.Linear;
import ai.djl.training.EasyTrain;
import ai.djl.training.optimizer.Optimizer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.JcclException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoint files, on one rank. */
class CheckpointTest {
  @AutoClose
  final Communicator comm = Communicator.connect(Config.builder().rank(0).size(1).build());

  @AutoClose final Model model = Toy.model(1, true);
  @TempDir Path directory;
  private Path file;

  @BeforeEach
  void name() {
    file = directory.resolve("toy.ckpt");
  }

  @Test
  void anyDamageIsAnErrorThatChangesNothing() throws Exception {
    try (DistributedTrainer trainer = trainerOf(model, Toy.adam())) {
      fit(trainer);
      trainer.saveCheckpoint(file);
      byte[] whole = Files.readAllBytes(file);
      fit(trainer);
      double[] weights = Toy.weightsOf(model);
      var random = new Random(1);
      for (int i = 0; i < 120; i++) {
        int at =
            i < 40
                ? i / 2
                : i < 50 ? whole.length - 1 - (i - 40) / 2 : random.nextInt(whole.length);
        byte[] damaged = Arrays.copyOf(whole, i % 2 == 0 ? at : whole.length);
        if (i % 2 == 1) {
          damaged[at] ^= (byte) (1 << random.nextInt(8));
        }
        Files.write(file, damaged);
        assertThatThrownBy(() -> trainer.loadCheckpoint(file))
            .isInstanceOf(JcclException.class)
            .hasMessageContainingAll(file.toString(), "damaged");
      }
      assertThat(Toy.weightsOf(model)).isEqualTo(weights);
      assertThat(trainer.epoch()).isEqualTo(2);

      Files.write(file, whole);
      assertThat(trainer.loadCheckpoint(file)).isTrue();
      assertThat(trainer.epoch()).isOne();
      fit(trainer);
      assertThat(Toy.weightsOf(model)).isEqualTo(weights);
      assertThat(trainer.loadCheckpoint(directory.resolve("none"))).isFalse();
    }
  }

  @Test
  void thatOfAnotherModelOrOptimizerIsRefused() throws Exception {
    try (DistributedTrainer trainer = trainerOf(model, Toy.adam())) {
      fit(trainer);
      trainer.saveCheckpoint(file);
    }
    try (Model other = Toy.model(1, false);
        DistributedTrainer trainer = trainerOf(other, Toy.adam())) {
      assertThatThrownBy(() -> trainer.loadCheckpoint(file))
          .hasMessageContainingAll("gamma", "bias");
    }
    try (DistributedTrainer trainer = trainerOf(model, Toy.sgd())) {
      assertThatThrownBy(() -> trainer.loadCheckpoint(file)).hasMessageContainingAll("Adam", "Sgd");
    }
  }

  @Test
  void aSaveThatFailsLeavesTheLastAndNoOtherFileIsReplaced() throws Exception {
    try (DistributedTrainer trainer = trainerOf(model, Toy.adam())) {
      trainer.saveCheckpoint(file);
      byte[] first = Files.readAllBytes(file);
      fit(trainer);
      Files.createSymbolicLink(directory.resolve("toy.ckpt.partial"), Path.of("/dev/full"));
      assertThatThrownBy(() -> trainer.saveCheckpoint(file)).hasMessageContaining("No space left");
      assertThat(file).hasBinaryContent(first);
      trainer.saveCheckpoint(file);
      assertThat(directory.toFile().list()).containsExactly("toy.ckpt");

      Path notes = Files.writeString(directory.resolve("notes"), "nothing to do with training");
      assertThatThrownBy(() -> trainer.saveCheckpoint(notes))
          .hasMessageContaining("not a JCCL checkpoint");
      assertThat(notes).hasContent("nothing to do with training");
      assertThatThrownBy(() -> trainer.loadCheckpoint(directory))
          .hasMessageContaining("is a directory");
    }
  }

  @Test
  void anOptimizerWithStateElsewhereIsRefusedAtOnce() {
    var custom =
        new Optimizer(Optimizer.sgd()) {
          private final NDList history = new NDList();

          @Override
          public void update(String id, NDArray weight, NDArray gradient) {
            history.add(gradient);
          }
        };
    assertThatIllegalArgumentException()
        .isThrownBy(
            DistributedTrainer.builder(model, Toy.config(custom)).checkpoint(file, 1)::build)
        .withMessageContaining("history");
  }

  @Test
  void versionOneStillOpens() throws Exception {
    try (Model small = Model.newInstance("small")) {
      small.setBlock(Linear.builder().setUnits(3).build());
      try (DistributedTrainer trainer = trainerOf(small, Toy.adam())) {
        Path stored = Path.of("src/test/resources/checkpoint-1.hex");
        byte[] bytes = HexFormat.of().parseHex(String.join("", Files.readAllLines(stored)));
        assertThat(trainer.loadCheckpoint(Files.write(file, bytes))).isTrue();
        assertThat(trainer.steps()).isEqualTo(2);
        trainer.saveCheckpoint(file);
        assertThat(file).hasBinaryContent(bytes);
        fit(trainer);
        assertThat(trainer.steps()).isEqualTo(Toy.STEPS_IN_AN_EPOCH);
        Parameter bias = small.getBlock().getParameters().valueAt(1);
        assertThat(bias.getArray().toFloatArray())
            .containsExactly(
                new float[] {-0.044329777f, 0.0017691277f, 0.051370237f}, within(1e-5f));
      }
    }
  }

  private DistributedTrainer trainerOf(Model of, Optimizer optimizer) {
    DistributedTrainer trainer =
        DistributedTrainer.builder(of, Toy.config(optimizer)).communicator(comm).build();
    trainer.initialize(Toy.INPUT);
    return trainer;
  }

  private static void fit(DistributedTrainer trainer) throws Exception {
    EasyTrain.fit(trainer, 1, Toy.data(trainer.getManager(), Toy.SAMPLES, true), null);
  }
}
