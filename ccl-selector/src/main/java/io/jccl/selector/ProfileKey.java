package io.jccl.selector;

import java.util.ArrayList;
import java.util.List;

/** One number of a model that a {@link Fit} may change. */
public interface ProfileKey {
  /** Returns those that play a part in a job. */
  static List<ProfileKey> of(CostModel model) {
    List<ProfileKey> keys = new ArrayList<>();
    for (int level : model.hierarchy().levels()) {
      for (Parameter parameter : Parameter.values()) {
        boolean fitted =
            switch (parameter) {
              case EAGER_LIMIT, CHUNK -> false;
              case SWITCH -> model.ranksPerCore() > 1;
              default -> true;
            };
        if (fitted && model.level(level).get(parameter) > 0) {
          keys.add(new OfLink(level, parameter));
        }
      }
    }
    Correction.all().forEach(correction -> keys.add(new OfAlgorithm(correction)));
    return keys;
  }

  double in(CostModel model);

  CostModel set(CostModel model, double value);

  /** Returns a profile with this key's value in a model added. */
  Profile addTo(Profile profile, CostModel model);

  /** One parameter of one level. */
  record OfLink(int level, Parameter parameter) implements ProfileKey {
    @Override
    public double in(CostModel model) {
      return model.level(level).get(parameter);
    }

    @Override
    public CostModel set(CostModel model, double value) {
      return model.with(level, parameter, value);
    }

    @Override
    public Profile addTo(Profile profile, CostModel model) {
      return profile.with(level, parameter, in(model));
    }
  }

  /** A {@link Correction}. */
  record OfAlgorithm(Correction correction) implements ProfileKey {
    @Override
    public double in(CostModel model) {
      return model.factor(correction);
    }

    @Override
    public CostModel set(CostModel model, double value) {
      return model.with(correction, value);
    }

    @Override
    public Profile addTo(Profile profile, CostModel model) {
      String key = correction.key(model.hierarchy().levels().getLast());
      return in(model) == 1 ? profile : profile.with(key, in(model));
    }
  }
}
