package io.jccl.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Dataset;
import io.jccl.cli.launch.Job;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs of real processes. */
class TrainingTest {
  private static final int STEPS = Worker.EPOCHS * Toy.STEPS_IN_AN_EPOCH;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void threeRanksReachTheWeightsAndMetricsOfDjlsOwnTrainer(boolean byHand) throws Exception {
    Run three = Run.of(3, "inOrder", byHand ? "byHand" : "byFit");
    try (Model model = Toy.model(1, false);
        Trainer trainer = model.newTrainer(Toy.config(Toy.sgd()))) {
      trainer.initialize(Toy.INPUT);
      Dataset train = Toy.data(trainer.getManager(), Toy.SAMPLES, false);
      if (byHand) {
        Worker.accumulate(trainer, train);
      }
      int epochs = Worker.EPOCHS - (byHand ? 1 : 0);
      EasyTrain.fit(trainer, epochs, train, Toy.data(trainer.getManager(), 35, false));
      assertThat(three.weights()).containsExactly(Toy.weightsOf(model), within(1e-5));
      assertThat(Float.parseFloat(three.agreed("accuracy")))
          .isCloseTo(trainer.getTrainingResult().getValidateEvaluation("Accuracy"), within(1e-6f));
    }
  }

  @Test
  void shuffledEpochsAreTheSameOnAnyNumberOfRanksAndOnlyOneReports() throws Exception {
    Run three = Run.of(3);
    assertThat(three.weights()).containsExactly(Run.of(1).weights(), within(1e-5));
    assertThat(three.all("steps")).hasSize(3).containsOnly(STEPS + " of 3");
    assertThat(three.all("progress")).hasSize(STEPS).startsWith("16", "32").endsWith("96", "101");
  }

  @Test
  void ranksWithTheirOwnDataFollowTheLongest() throws Exception {
    Run run = Run.of(3, "own", "noisy");
    assertThat(run.agreed("steps")).isEqualTo(Worker.EPOCHS * 5 + " of 3");
    assertThat(run.weights()).doesNotContain(Double.NaN);
  }

  @Test
  void aRunThatIsKilledAndResumedEndsWithTheSameBits(@TempDir Path directory) throws Exception {
    String checkpoint = "checkpoint=" + directory.resolve("runs/toy.ckpt");
    double[] unbroken = Run.of(2, "noisy").weights();
    // The last checkpoints are in the middle of an epoch, and at the end of one.
    assertThat(Run.of(2, "noisy", checkpoint, "die=10").status()).isEqualTo(9);
    assertThat(Run.of(2, "noisy", checkpoint, "die=15").status()).isEqualTo(9);
    Run resumed = Run.of(2, "noisy", checkpoint);
    assertThat(resumed.all("progress")).hasSize(Toy.STEPS_IN_AN_EPOCH);
    assertThat(resumed.weights()).isEqualTo(unbroken);
  }

  @Test
  void aCheckpointResumesOnAnotherNumberOfRanks(@TempDir Path directory) throws Exception {
    String checkpoint = "checkpoint=" + directory.resolve("toy.ckpt");
    assertThat(Run.of(1, checkpoint, "die=10").status()).isEqualTo(9);
    Run resumed = Run.of(3, checkpoint);
    assertThat(resumed.all("progress")).hasSize(STEPS - 8).startsWith("32");
    assertThat(resumed.weights()).containsExactly(Run.of(1).weights(), within(1e-5));
  }

  @Test
  void anElasticJobOutlivesRankZero() throws Exception {
    double[] alone = Run.of(1).weights();
    Run replaced = Run.of(new Job(2).maxRestarts(1), "elastic=2", "die=11");
    assertThat(replaced.all("steps")).containsExactly(STEPS + " of 2", STEPS + " of 2");
    assertThat(replaced.weights()).containsExactly(alone, within(1e-5));
  }

  @Test
  void aRankThatThrowsStrandsNobody() throws Exception {
    Run run = Run.of(new Job(3).keepGoing(true), "throw=3");
    assertThat(run.out()).doesNotContain("weights");
    assertThat(run.err().lines().filter(line -> line.startsWith("Exception in thread")))
        .hasSize(3)
        .anyMatch(line -> line.contains("no good"));
  }

  @Test
  void differentModelsAreNamedOnAllRanks() throws Exception {
    Run run = Run.of(new Job(2).keepGoing(true), "odd");
    assertThat(run.err().lines().filter(line -> line.startsWith("Exception in thread")))
        .hasSize(2)
        .allMatch(
            line -> line.matches(".*on rank 1: rank 0 has .*bias.*this trainer has .*gamma.*"));
  }
}
