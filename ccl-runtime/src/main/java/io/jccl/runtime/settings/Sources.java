package io.jccl.runtime.settings;

import io.jccl.Store;
import io.jccl.runtime.settings.MeetingPoint.ProgramStore;
import io.jccl.spi.Ports;
import io.jccl.spi.Setting;
import io.jccl.spi.Spelling;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where settings come from, in order of precedence; then from a {@link Launcher}. An empty value
 * counts as none.
 */
public record Sources(
    Map<Setting, String> explicit,
    Optional<Store> store,
    Properties properties,
    Map<String, String> environment) {

  /** A setting's text, and the name under which the user gave it. */
  record Value(String name, String text) {
    /** Applies a parser that returns null, or throws, for text that it does not accept. */
    <T> T parse(String accepted, Function<String, @Nullable T> parser) {
      try {
        T parsed = parser.apply(text);
        if (parsed != null) {
          return parsed;
        }
      } catch (IllegalArgumentException | ArithmeticException e) {
        throw new IllegalArgumentException(refusal(accepted), e);
      }
      throw new IllegalArgumentException(refusal(accepted));
    }

    int whole(int least, int most) {
      return parse(
          "a whole number from " + least + " to " + most,
          number ->
              Optional.of(Integer.valueOf(number))
                  .filter(n -> n >= least && n <= most)
                  .orElse(null));
    }

    private String refusal(String accepted) {
      return "%s is \"%s\", but must be %s.".formatted(name, text, accepted);
    }
  }

  /** Returns the sources of this process. */
  public static Sources ofProcess(Map<Setting, String> explicit, Optional<Store> store) {
    return new Sources(explicit, store, System.getProperties(), System.getenv());
  }

  /** Returns whether something has started this process as one of several ranks. */
  public boolean describesOneOfSeveralRanks() {
    return find(Setting.RANK).isPresent()
        && find(Setting.SIZE).filter(size -> !size.text.equals("1")).isPresent()
        && launcher().filter(outer -> !outer.startsRanks(this)).isEmpty();
  }

  boolean hasSecret() {
    return find(Setting.SECRET).or(() -> find(Setting.SECRET_FILE)).isPresent();
  }

  Optional<Value> find(Setting setting) {
    return findOwn(setting).or(() -> launcher().flatMap(outer -> outer.find(setting, this)));
  }

  Value require(Setting setting) {
    return find(setting).orElseThrow(() -> missing(setting));
  }

  Optional<Value> variable(String name) {
    return value(name, environment.get(name));
  }

  Ports ports() {
    return find(Setting.PORT_RANGE)
        .map(
            range ->
                range.parse("the first and the last port, such as 40000-40100", Sources::portsOf))
        .orElse(Ports.ANY);
  }

  private static @Nullable Ports portsOf(String text) {
    String[] ends = text.split("-", -1);
    var ports =
        new Ports(
            Integer.parseInt(ends[0].strip()), Integer.parseInt(ends[ends.length - 1].strip()));
    boolean isRange = ends.length == 2 && ports.first() > 0 && ports.first() <= ports.last();
    return isRange && ports.last() <= Ports.HIGHEST ? ports : null;
  }

  MeetingPoint meetingPoint() {
    return ownMeetingPoint()
        .or(() -> launcher().flatMap(outer -> outer.meetingPoint(this)))
        .orElseThrow(() -> missing(Setting.RENDEZVOUS));
  }

  /** A job of one rank needs a meeting point only for others to join it, so a bad one is none. */
  Optional<MeetingPoint> givenMeetingPoint() {
    try {
      return ownMeetingPoint();
    } catch (IllegalArgumentException _) {
      return Optional.empty();
    }
  }

  private Optional<MeetingPoint> ownMeetingPoint() {
    return store
        .<MeetingPoint>map(ProgramStore::new)
        .or(() -> find(Setting.RENDEZVOUS).map(MeetingPoint::of));
  }

  /** A rank that is given its number is not one of the launcher's, though it may run inside one. */
  private Optional<Launcher> launcher() {
    return findOwn(Setting.RANK).isPresent() ? Optional.empty() : Launcher.of(this);
  }

  private Optional<Value> findOwn(Setting setting) {
    return given(setting)
        .or(() -> ForeignVariable.find(setting, this))
        .or(() -> value(setting.variable(), setting.defaultValue()));
  }

  /** Returns what the user has set under one of the setting's own names. */
  Optional<Value> given(Setting setting) {
    String twin = setting.hcclTwin().orElse(setting.variable());
    return Stream.of(
            value(setting.variable(), explicit.get(setting)),
            value(setting.property(), properties.getProperty(setting.property())),
            variable(setting.variable()),
            variable(twin))
        .flatMap(Optional::stream)
        .findFirst();
  }

  private IllegalArgumentException missing(Setting setting) {
    return new IllegalArgumentException(
        setting.variable()
            + " is not set. "
            + launcher()
                .map(outer -> outer.adviceOn(setting))
                .orElse(
                    "Start the program with `jccl run -n N`, mpiexec, srun or torchrun, or give"
                        + " each rank JCCL_RANK, JCCL_SIZE and JCCL_RENDEZVOUS."));
  }

  /** Returns one for each name that looks like a setting, or stands for one, and is ignored. */
  public List<String> warnings() {
    return Stream.of(
            ForeignVariable.warnings(this),
            unknown(environment.keySet().stream(), "JCCL_", Setting::variable),
            unknown(properties.stringPropertyNames().stream(), "jccl.", Setting::property))
        .flatMap(warnings -> warnings)
        .toList();
  }

  private static Stream<String> unknown(
      Stream<String> names, String prefix, Function<Setting, String> nameOf) {
    List<String> known = Arrays.stream(Setting.values()).map(nameOf).toList();
    return names
        .filter(name -> name.startsWith(prefix) && !known.contains(name))
        .sorted()
        .map(
            name ->
                "%s is not a setting, and is ignored. Did you mean %s?"
                    .formatted(name, Spelling.nearest(name, known)));
  }

  private static Optional<Value> value(String name, @Nullable String text) {
    return Optional.ofNullable(text).filter(t -> !t.isBlank()).map(t -> new Value(name, t.strip()));
  }
}
