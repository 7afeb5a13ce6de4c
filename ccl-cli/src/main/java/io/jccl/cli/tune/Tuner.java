package io.jccl.cli.tune;

import static java.util.Comparator.comparingDouble;

import io.jccl.Buffer;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.runtime.info.Tunable;
import io.jccl.selector.CostModel;
import io.jccl.selector.Fit;
import io.jccl.selector.Fit.Measurement;
import io.jccl.selector.Parameter;
import io.jccl.selector.Profile;
import io.jccl.selector.ProfileKey;
import io.jccl.selector.Widths;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * One rank's part in tuning. Each pass times the plans that the model so far finds cheapest, and
 * fits the model anew to all times.
 */
public final class Tuner {
  private static final int PASSES = 2;
  private static final int SIZE_FACTOR = 8;
  private static final int RUNNERS = 8;

  /** A larger size is left out once a comparison takes this many times its share. */
  private static final double OVERRUN = 2;

  private final Communicator comm;
  private final Tunable tunable;
  private final Comparison track;
  private final double seconds;
  private final PrintWriter progress;
  private final List<Measurement> measurements = new ArrayList<>();
  private CostModel model;

  /** Prepares to measure for about so many seconds. */
  public Tuner(Communicator comm, Comparison track, double seconds, PrintWriter progress) {
    this.comm = comm;
    this.tunable = (Tunable) comm;
    this.track = track;
    this.seconds = seconds;
    this.progress = progress;
    this.model = tunable.model();
  }

  /** Returns the profile, which is the same on all ranks. */
  public Profile run() {
    report("warming up");
    track.warmUp(Comparison.COLLECTIVES, (call, bytes) -> views(runners(call, bytes)), seconds);
    for (int pass = 1; pass <= PASSES; pass++) {
      for (Collective collective : Comparison.COLLECTIVES) {
        report("pass %s of %s: %s".formatted(pass, PASSES, collective));
        measure(collective);
      }
      fit();
    }
    report(
        String.format(
            Locale.ROOT,
            "the model misses the measured times by %.2fx on average; it was %.2fx",
            Fit.error(model, measurements),
            Fit.error(tunable.model(), measurements)));
    Profile profile = Profile.EMPTY;
    for (ProfileKey key : ProfileKey.of(model)) {
      profile = key.addTo(profile, model);
    }
    // An earlier profile may have set the chunks, and the times hold for those.
    int top = model.hierarchy().levels().getLast();
    return profile.with(top, Parameter.CHUNK, model.level(top).get(Parameter.CHUNK));
  }

  private void measure(Collective collective) {
    List<Long> sizes = track.sizes(SIZE_FACTOR);
    double each = seconds / PASSES / Comparison.COLLECTIVES.size() / sizes.size();
    for (long size : sizes) {
      measurements.add(compare(collective, size, each));
      if (measurements.getLast().seconds().stream().mapToDouble(s -> s).sum() > OVERRUN * each) {
        break;
      }
    }
  }

  private Measurement compare(Collective collective, long size, double duration) {
    long bytes = track.fitted(collective, size);
    List<Plan> plans = runners(collective, bytes);
    return new Measurement(
        bytes, plans, track.compare(collective, bytes, views(plans), duration, 1));
  }

  private List<Collectives> views(List<Plan> plans) {
    return plans.stream().map(plan -> tunable.forcing(plan, model)).toList();
  }

  /** Returns cheap plans of different kinds, in the selector's order of preference. */
  private List<Plan> runners(Collective collective, long bytes) {
    List<Plan> all = Plans.candidates(collective, model.hierarchy());
    Widths floats = Widths.uniform(Float.BYTES);
    int top = model.hierarchy().levels().getLast();
    Set<Object> kinds = new HashSet<>();
    List<Plan> cheapest =
        all.stream()
            .sorted(comparingDouble(plan -> model.cost(plan, floats, bytes).total()))
            .filter(
                plan -> kinds.add(List.of(plan.getClass(), plan.nameAt(top), plan.blockCount())))
            .limit(RUNNERS)
            .toList();
    return all.stream().filter(cheapest::contains).toList();
  }

  /** One rank fits for all, which so agree to the bit and need not share cores for it. */
  private void fit() {
    List<ProfileKey> keys = ProfileKey.of(model);
    CostModel fitted = comm.rank() == 0 ? Fit.of(tunable.model(), measurements) : model;
    double[] values = keys.stream().mapToDouble(key -> key.in(fitted)).toArray();
    comm.broadcast(Buffer.of(values), 0);
    for (int i = 0; i < values.length; i++) {
      model = keys.get(i).set(model, values[i]);
    }
  }

  private void report(String line) {
    progress.println(line);
    progress.flush();
  }
}
