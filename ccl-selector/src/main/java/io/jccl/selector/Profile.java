package io.jccl.selector;

import io.jccl.algorithms.plan.Hierarchy;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Measured or hand-picked parameters, which replace the defaults one by one. Immutable. */
public final class Profile {
  public static final Profile EMPTY = new Profile(new TreeMap<>());

  static final int VERSION = 1;

  /** Stands for level 0 in device calls, whose links are not those of the host. */
  static final int GPU = -1;

  private static final String LAUNCH = prefix(GPU) + "launch_us";

  /** By key, in the key's unit. */
  private final SortedMap<String, Double> entries;

  Profile(SortedMap<String, Double> entries) {
    this.entries = entries;
  }

  static String key(int level, Parameter parameter) {
    return prefix(level) + parameter.key();
  }

  static String prefix(int level) {
    return level == GPU ? "gpu." : "level" + level + ".";
  }

  /** Returns every key, in the order of a written profile, with what it means. */
  static Map<String, String> keys() {
    Map<String, String> keys = new LinkedHashMap<>();
    keys.put(LAUNCH, "time from a kernel's launch to its first step");
    for (int level = GPU; level < Hierarchy.LEVELS; level++) {
      for (Parameter parameter : Parameter.values()) {
        keys.put(key(level, parameter), parameter.meaning());
      }
      for (Correction correction : level == GPU ? List.<Correction>of() : Correction.all()) {
        keys.put(correction.key(level), correction.meaning());
      }
    }
    return keys;
  }

  /**
   * Returns this profile with one more value, given in seconds and bytes.
   *
   * @throws IllegalArgumentException if it is negative or not finite
   */
  public Profile with(int level, Parameter parameter, double value) {
    if (value < 0 || !Double.isFinite(value)) {
      throw new IllegalArgumentException(key(level, parameter) + " cannot be " + value + ".");
    }
    return with(key(level, parameter), value / parameter.unit());
  }

  Profile with(String key, double value) {
    SortedMap<String, Double> changed = new TreeMap<>(entries);
    changed.put(key, value);
    return new Profile(changed);
  }

  /** Returns the corrections for a job whose highest level is the given one. */
  Map<Correction, Double> corrections(int level) {
    Map<Correction, Double> found = new HashMap<>();
    for (Correction correction : entries.isEmpty() ? List.<Correction>of() : Correction.all()) {
      found.put(correction, entries.getOrDefault(correction.key(level), 1.0));
    }
    return found;
  }

  /** Returns the values by key, for ranks to compare. */
  public Map<String, Double> entries() {
    return Collections.unmodifiableMap(entries);
  }

  Optional<Double> launchSeconds() {
    return Optional.ofNullable(entries.get(LAUNCH)).map(micros -> micros * 1e-6);
  }

  LinkCosts applyTo(int level, LinkCosts defaults) {
    LinkCosts costs = defaults;
    for (Parameter parameter : Parameter.values()) {
      Double value = entries.get(key(level, parameter));
      if (value != null) {
        costs = costs.with(parameter, value * parameter.unit());
      }
    }
    return costs;
  }

  /** Returns the text that {@link ProfileReader} reads, with each parameter explained. */
  public String format() {
    var text = new StringBuilder();
    text.append("# A JCCL tuning profile, for JCCL_TUNING_FILE. Edit it freely: a line that is\n");
    text.append("# left out keeps the default of the level's link class.\n");
    text.append("version = ").append(VERSION).append('\n');
    String group = "";
    for (Map.Entry<String, String> known : keys().entrySet()) {
      String key = known.getKey();
      Double value = entries.get(key);
      if (value != null) {
        String prefix = key.substring(0, key.indexOf('.'));
        text.append(prefix.equals(group) ? "" : "\n");
        text.append("%-48s # %s\n".formatted(key + " = " + plain(value), known.getValue()));
        group = prefix;
      }
    }
    return text.toString();
  }

  private static String plain(double value) {
    var digits = new MathContext(value == Math.rint(value) ? 0 : 4);
    return BigDecimal.valueOf(value).round(digits).stripTrailingZeros().toPlainString();
  }
}
