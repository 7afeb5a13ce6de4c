package io.jccl.selector;

import io.jccl.algorithms.plan.Plan;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The algorithms that a user asked for, for one collective.
 *
 * @param names by level; {@link Plan#AUTOMATIC} where the selector may choose
 * @param whereItCan whether one bare name was given, which need not fit every level
 */
public record AlgorithmOverride(List<String> names, boolean whereItCan) {
  public static final AlgorithmOverride NONE = everywhere(Plan.AUTOMATIC);

  static AlgorithmOverride everywhere(String name) {
    return new AlgorithmOverride(List.of(name, name, name), true);
  }

  boolean hasSayAt(int level) {
    return !names.get(level).equals(Plan.AUTOMATIC);
  }

  /**
   * Returns the override in the grammar of {@code JCCL_ALGO}, spelled the same for equal overrides.
   */
  @Override
  public String toString() {
    return whereItCan
        ? names.getFirst()
        : IntStream.range(0, names.size())
            .filter(this::hasSayAt)
            .mapToObj(level -> "level" + level + ":" + names.get(level))
            .collect(Collectors.joining(";"));
  }
}
