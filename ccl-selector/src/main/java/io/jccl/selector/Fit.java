package io.jccl.selector;

import io.jccl.algorithms.plan.Plan;
import java.util.List;

/**
 * Finds the parameters with which a model best explains measured times.
 *
 * <p>Errors are logarithms of ratios, so all sizes count alike. What counts most is how the fastest
 * plans of one measurement compare, since that decides the choice, and since a machine's speed may
 * change from one measurement to the next.
 */
public final class Fit {
  private static final Widths FLOATS = Widths.uniform(Float.BYTES);
  private static final double[] STRIDES = {8, 3, 1.7, 1.3, 1.12, 1.05};
  private static final int MOST_SWEEPS = 12;

  // The weights of the errors, beside that of plans against each other.
  private static final double ABSOLUTE_WEIGHT = 0.25;
  private static final double REGRET_WEIGHT = 0.5;

  // These hold a number that no time depends on where it was.
  private static final double LINK_STIFFNESS = 2e-4;
  private static final double CORRECTION_STIFFNESS = 1e-3;

  private final CostModel prior;
  private final List<Measurement> measurements;

  /** The seconds that some plans took for one call on float32, measured together. */
  public record Measurement(long bytes, List<Plan> plans, List<Double> seconds) {}

  private Fit(CostModel prior, List<Measurement> measurements) {
    this.prior = prior;
    this.measurements = measurements;
  }

  /** Returns the model that fits best, searching from the given one. */
  public static CostModel of(CostModel prior, List<Measurement> measurements) {
    var fit = new Fit(prior, measurements);
    // From the top, so that a slow network is put down to its shared NICs before anything else.
    List<ProfileKey> all = ProfileKey.of(prior).reversed();
    // The links come first, so that corrections get only what those cannot explain.
    CostModel linked =
        fit.search(prior, all.stream().filter(ProfileKey.OfLink.class::isInstance).toList());
    return fit.search(linked, all);
  }

  /** Returns the factor by which a model misses the times, as a geometric mean. */
  public static double error(CostModel model, List<Measurement> measurements) {
    double sum = 0;
    int times = 0;
    for (Measurement measurement : measurements) {
      for (int i = 0; i < measurement.plans.size(); i++, times++) {
        sum += Math.abs(Math.log(predict(model, measurement, i) / measurement.seconds.get(i)));
      }
    }
    return Math.exp(sum / times);
  }

  /** A cost is the larger of several terms, and so has no gradient to follow. */
  private CostModel search(CostModel start, List<ProfileKey> keys) {
    Point best = new Point(start, misfit(start), 0);
    for (double stride : STRIDES) {
      Point before = null;
      for (int sweep = 0; sweep < MOST_SWEEPS && !best.equals(before); sweep++) {
        before = best;
        for (ProfileKey key : keys) {
          best = move(move(best, key, stride), key, 1 / stride);
        }
      }
    }
    return best.model;
  }

  private record Point(CostModel model, double misfit, double strain) {}

  private Point move(Point from, ProfileKey key, double factor) {
    CostModel moved = key.set(from.model, key.in(from.model) * factor);
    double strain = from.strain + strain(key, moved) - strain(key, from.model);
    var to = new Point(moved, misfit(moved), strain);
    return to.misfit + to.strain < from.misfit + from.strain ? to : from;
  }

  private double strain(ProfileKey key, CostModel model) {
    double weight = key instanceof ProfileKey.OfLink ? LINK_STIFFNESS : CORRECTION_STIFFNESS;
    return weight * square(Math.log(key.in(model) / key.in(prior)));
  }

  private double misfit(CostModel model) {
    return measurements.stream().mapToDouble(measurement -> misfit(model, measurement)).sum()
        / measurements.size();
  }

  private static double misfit(CostModel model, Measurement measurement) {
    double fastest = measurement.seconds.stream().min(Double::compare).orElseThrow();
    double weights = 0;
    double sum = 0;
    double squares = 0;
    double cheapest = Double.POSITIVE_INFINITY;
    double regret = 0;
    for (int i = 0; i < measurement.plans.size(); i++) {
      double measured = measurement.seconds.get(i);
      double predicted = predict(model, measurement, i);
      double weight = square(fastest / measured);
      double error = Math.log(predicted / measured);
      weights += weight;
      sum += weight * error;
      squares += weight * error * error;
      if (predicted < cheapest * Selector.MARGIN) {
        cheapest = predicted;
        regret = Math.log(measured / fastest);
      }
    }
    double bias = square(sum / weights);
    return squares / weights - bias + ABSOLUTE_WEIGHT * bias + REGRET_WEIGHT * regret;
  }

  private static double predict(CostModel model, Measurement measurement, int plan) {
    return model.cost(measurement.plans.get(plan), FLOATS, measurement.bytes).total();
  }

  private static double square(double x) {
    return x * x;
  }
}
