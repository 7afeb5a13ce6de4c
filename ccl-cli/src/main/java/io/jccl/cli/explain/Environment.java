package io.jccl.cli.explain;

import io.jccl.selector.Overrides;
import io.jccl.selector.Profile;
import io.jccl.selector.ProfileReader;
import io.jccl.spi.Setting;
import io.jccl.topology.Hardware;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The settings that bear on the choice of algorithm, as a job started from here would see them. */
record Environment(Map<String, String> variables) {
  /** A setting's value, with the name under which it was given. */
  private record Given(String name, String value) {
    IllegalArgumentException refusal(String accepted) {
      return new IllegalArgumentException(
          "%s takes %s; not '%s'.".formatted(name, accepted, value));
    }
  }

  Overrides overrides() {
    Given algo = orDefault(Setting.ALGO);
    return Overrides.parseSetting(algo.value, algo.name);
  }

  Profile profile() {
    return file(Setting.TUNING_FILE, ProfileReader::read).orElse(Profile.EMPTY);
  }

  Hardware hardware() {
    return file(Setting.TOPO_FILE, Hardware::read).orElseGet(Hardware::flat);
  }

  boolean isStrict() {
    Given level = orDefault(Setting.DETERMINISTIC);
    return switch (level.value.toLowerCase(Locale.ROOT)) {
      case "strict" -> true;
      case "true", "false", "1", "0" -> false;
      default -> throw level.refusal("true or strict");
    };
  }

  long scratchBytes() {
    Given megabytes = orDefault(Setting.BUFFSIZE);
    if (!megabytes.value.matches("[1-9]\\d{0,8}")) {
      throw megabytes.refusal("a whole number of megabytes, at least 1");
    }
    return Long.parseLong(megabytes.value) << 20;
  }

  private <T> Optional<T> file(Setting setting, Function<Path, T> reader) {
    try {
      return find(setting).map(given -> reader.apply(Path.of(given.value)));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(setting.variable() + ": " + e.getMessage(), e);
    }
  }

  private Given orDefault(Setting setting) {
    return find(setting).orElse(new Given(setting.variable(), setting.defaultValue()));
  }

  private Optional<Given> find(Setting setting) {
    var property =
        new Given(setting.property(), System.getProperty(setting.property(), "").strip());
    Stream<Given> inEnvironment =
        Stream.concat(Stream.of(setting.variable()), setting.hcclTwin().stream())
            .map(name -> new Given(name, variables.getOrDefault(name, "").strip()));
    return Stream.concat(Stream.of(property), inEnvironment)
        .filter(given -> !given.value.isEmpty())
        .findFirst();
  }
}
