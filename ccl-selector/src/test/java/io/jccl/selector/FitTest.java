package io.jccl.selector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.selector.Fit.Measurement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Fits to times that a model with known parameters gave. */
class FitTest {
  private static final Widths FLOATS = Widths.uniform(Float.BYTES);

  private final CostModel defaults = Clusters.ETHERNET.model(6, 1);

  @Test
  void findsTheLinksThoughTheMachineChangesSpeedBetweenMeasurements() {
    CostModel truth = modelOf("level1.alpha_us = 140\nlevel1.shared_beta_ns_per_byte = 17");
    List<Measurement> measurements = measurements(truth, 0.3);

    CostModel fitted = Fit.of(defaults, measurements);

    assertThat(Fit.error(defaults, measurements)).isGreaterThan(4);
    assertThat(Fit.error(fitted, measurements(truth, 0))).isLessThan(1.1);
    assertThat(fitted.level(1).get(Parameter.ALPHA)).isCloseTo(140e-6, withinPercentage(20));
  }

  @Test
  void anAlgorithmThatBeatsItsFormulaIsChosenUnderTheWrittenProfile() {
    CostModel fitted = Fit.of(defaults, measurements(modelOf("level1.nb.beta_factor = 0.5"), 0));
    Profile profile = Profile.EMPTY;
    for (ProfileKey key : ProfileKey.of(fitted)) {
      profile = key.addTo(profile, fitted);
    }
    Profile reread = ProfileReader.parse(profile.format(), "written");

    assertThat(largeChoice(defaults)).isNotEqualTo("NB");
    assertThat(largeChoice(modelOf(reread))).isEqualTo("NB");
  }

  private static String largeChoice(CostModel model) {
    return new Selector(model, SelectionKey.of(Collective.ALL_REDUCE, AlgorithmOverride.NONE))
        .choose(8 << 20)
        .label();
  }

  private static CostModel modelOf(String lines) {
    return modelOf(ProfileReader.parse("version = 1\n" + lines, "truth"));
  }

  private static CostModel modelOf(Profile profile) {
    return new CostModel(Clusters.ETHERNET.topology(6, 1), profile, Clusters.SCRATCH_BYTES);
  }

  private List<Measurement> measurements(CostModel truth, double drift) {
    var random = new Random(1);
    List<Measurement> measurements = new ArrayList<>();
    for (Collective collective : List.of(Collective.ALL_REDUCE, Collective.ALL_GATHER)) {
      List<Plan> plans = Plans.candidates(collective, defaults.hierarchy());
      for (long bytes = 24; bytes < 1 << 26; bytes *= 4) {
        long size = bytes;
        double pace = Math.exp(drift * random.nextDouble(-1, 1));
        List<Double> seconds =
            plans.stream().map(plan -> pace * truth.cost(plan, FLOATS, size).total()).toList();
        measurements.add(new Measurement(bytes, plans, seconds));
      }
    }
    return measurements;
  }
}
