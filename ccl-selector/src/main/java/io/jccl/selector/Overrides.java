package io.jccl.selector;

import io.jccl.Collective;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A parsed {@code JCCL_ALGO} value. Immutable. */
public final class Overrides {
  public static final Overrides NONE = new Overrides(Map.of());

  private final Map<Collective, AlgorithmOverride> byCollective;

  Overrides(Map<Collective, AlgorithmOverride> byCollective) {
    this.byCollective = new TreeMap<>(byCollective);
  }

  /**
   * Parses a setting, which leaves barrier and the scans automatic.
   *
   * @param source how to call the value in an error
   * @throws IllegalArgumentException showing the place and the nearest valid word
   */
  public static Overrides parseSetting(String value, String source) {
    return new OverrideParser(value, source).parse(OverrideParser.OPERATIONS);
  }

  /** Parses the override of one call, where a choice with no operation is for any collective. */
  public static Overrides parseOption(String value, String source) {
    return new OverrideParser(value, source).parse(List.of(Collective.values()));
  }

  /** Returns the override for a collective, if the value mentions it. */
  public Optional<AlgorithmOverride> overrideFor(Collective collective) {
    return Optional.ofNullable(byCollective.get(collective));
  }

  static String nameOf(Collective collective) {
    return collective.toString().toLowerCase(Locale.ROOT);
  }

  /** Returns the value, spelled the same for all that mean the same. */
  @Override
  public String toString() {
    Map<Collective, AlgorithmOverride> forced = new TreeMap<>(byCollective);
    forced.values().removeIf(AlgorithmOverride.NONE::equals);
    if (forced.isEmpty()) {
      return AlgorithmOverride.NONE.toString();
    }
    if (forced.size() >= OverrideParser.OPERATIONS.size()
        && forced.values().stream().distinct().count() == 1) {
      return forced.values().iterator().next().toString();
    }
    return forced.entrySet().stream()
        .map(entry -> nameOf(entry.getKey()) + "=" + entry.getValue())
        .collect(Collectors.joining("/"));
  }
}
