package io.jccl.runtime.settings;

import io.jccl.Determinism;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.runtime.settings.Sources.Value;
import io.jccl.selector.Overrides;
import io.jccl.selector.Profile;
import io.jccl.selector.ProfileReader;
import io.jccl.spi.Ports;
import io.jccl.spi.Setting;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * One rank's settings, parsed and checked.
 *
 * @param rendezvous absent only for a job of one rank
 * @param joins whether this process asks a running job for a rank, and so far has rank 0 of 1
 * @param callTimeout zero for none
 */
public record Settings(
    int rank,
    int size,
    Optional<MeetingPoint> rendezvous,
    String secret,
    boolean joins,
    String nodeId,
    String podId,
    String network,
    Interfaces interfaces,
    Ports ports,
    OptionalInt cudaDevice,
    CudaMode cudaMode,
    GpuDirect gpuDirect,
    Overrides overrides,
    Determinism determinism,
    long bufferBytes,
    int eagerLimit,
    Optional<Path> topologyFile,
    Profile profile,
    Duration connectTimeout,
    Duration callTimeout,
    Duration livenessTimeout,
    boolean verbose,
    Optional<Path> traceFile) {

  /** Longer than any job, and short enough to be added to a clock's nanoseconds. */
  private static final Duration FOREVER = Duration.ofDays(36_500);

  private static final class Log {
    static final System.Logger LOGGER = System.getLogger("io.jccl");
  }

  /**
   * Reads all settings.
   *
   * @throws IllegalArgumentException naming the setting, and what it accepts
   */
  public static Settings read(Sources sources) {
    boolean joins =
        sources
            .require(Setting.JOIN)
            .parse(
                "true or false",
                text -> Map.of("true", true, "false", false).get(text.toLowerCase(Locale.ROOT)));
    int size = joins ? 1 : sources.require(Setting.SIZE).whole(1, Blocks.MAX_RANKS);
    int rank = joins ? 0 : sources.require(Setting.RANK).whole(0, size - 1);
    Value algorithm = sources.require(Setting.ALGO);
    return new Settings(
        rank,
        size,
        size == 1 && !joins ? sources.givenMeetingPoint() : Optional.of(sources.meetingPoint()),
        secret(sources),
        joins,
        text(sources, Setting.NODE_ID),
        text(sources, Setting.POD_ID),
        text(sources, Setting.NET).toLowerCase(Locale.ROOT),
        new Interfaces(
            sources
                .find(Setting.IF_IP)
                .map(ip -> ip.parse("an IPv4 or IPv6 address", InetAddress::ofLiteral)),
            sources.find(Setting.SOCKET_IFNAME).map(Value::text)),
        sources.ports(),
        sources.find(Setting.CUDA_DEVICE).stream().mapToInt(gpu -> gpu.whole(0, 1023)).findAny(),
        sources
            .require(Setting.CUDA_MODE)
            .parse(
                "auto, kernel, direct or staged",
                text -> CudaMode.valueOf(text.toUpperCase(Locale.ROOT))),
        sources
            .require(Setting.GPUDIRECT)
            .parse("auto, off or force", text -> GpuDirect.valueOf(text.toUpperCase(Locale.ROOT))),
        Overrides.parseSetting(algorithm.text(), algorithm.name()),
        determinism(sources.require(Setting.DETERMINISTIC)),
        (long) sources.require(Setting.BUFFSIZE).whole(1, 1 << 20) << 20,
        sources.require(Setting.EAGER_LIMIT).whole(0, 1 << 20),
        path(sources, Setting.TOPO_FILE),
        path(sources, Setting.TUNING_FILE).map(ProfileReader::read).orElse(Profile.EMPTY),
        seconds(sources.require(Setting.CONNECT_TIMEOUT), false),
        seconds(sources.require(Setting.EXEC_TIMEOUT), true),
        seconds(sources.require(Setting.LIVENESS_TIMEOUT), false),
        sources
            .require(Setting.DEBUG)
            .parse(
                "warn or info",
                text -> Map.of("warn", false, "info", true).get(text.toLowerCase(Locale.ROOT))),
        path(sources, Setting.TRACE_FILE));
  }

  /** Returns these settings for a place in another job, with a timeline of its own or none. */
  public Settings movedTo(int newRank, int newSize, Optional<Path> newTraceFile) {
    return new Settings(
        newRank,
        newSize,
        rendezvous,
        secret,
        false,
        nodeId,
        podId,
        network,
        interfaces,
        ports,
        cudaDevice,
        cudaMode,
        gpuDirect,
        overrides,
        determinism,
        bufferBytes,
        eagerLimit,
        topologyFile,
        profile,
        connectTimeout,
        callTimeout,
        livenessTimeout,
        verbose,
        newTraceFile);
  }

  /** Returns a timeout, in which zero means none, as a limit that nanoseconds can express. */
  public static Duration limit(Duration timeout) {
    return timeout.isZero() || timeout.compareTo(FOREVER) > 0 ? FOREVER : timeout;
  }

  /** Logs what {@code JCCL_DEBUG=info} shows. */
  public void log(Supplier<String> line) {
    Log.LOGGER.log(verbose ? Level.INFO : Level.DEBUG, line);
  }

  /** Returns, by name, the settings that must be the same on all ranks. */
  public Map<String, String> agreed() {
    Map<String, String> agreed = new TreeMap<>();
    agreed.put(Setting.ALGO.variable(), overrides.toString());
    agreed.put(Setting.BUFFSIZE.variable(), Long.toString(bufferBytes >> 20));
    agreed.put(
        Setting.DETERMINISTIC.variable(), determinism == Determinism.STRICT ? "strict" : "true");
    agreed.put(Setting.CUDA_MODE.variable(), cudaMode.toString());
    agreed.put(Setting.GPUDIRECT.variable(), gpuDirect.toString());
    agreed.put(Setting.EAGER_LIMIT.variable(), Integer.toString(eagerLimit));
    agreed.put(Setting.NET.variable(), network);
    profile
        .entries()
        .forEach((key, value) -> agreed.put(key + " in JCCL_TUNING_FILE", value.toString()));
    return agreed;
  }

  @Override
  public String toString() {
    return "rank " + rank + " of " + size + " with " + agreed();
  }

  private static String text(Sources sources, Setting setting) {
    return sources.find(setting).map(Value::text).orElse("");
  }

  private static String secret(Sources sources) {
    Path file = path(sources, Setting.SECRET_FILE).orElse(null);
    if (file == null || sources.find(Setting.SECRET).isPresent()) {
      return text(sources, Setting.SECRET);
    }
    String named = "JCCL_SECRET_FILE is " + file;
    try {
      String secret = Files.readString(file).replace("\uFEFF", "").strip();
      if (secret.isEmpty()) {
        throw new IllegalArgumentException(named + ", which is empty.");
      }
      return secret;
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException(named + ", which is not text in UTF-8.", e);
    } catch (IOException e) {
      throw new IllegalArgumentException(named + ", which cannot be read: " + e, e);
    }
  }

  private static Optional<Path> path(Sources sources, Setting setting) {
    return sources.find(setting).map(value -> value.parse("a file's path", Path::of));
  }

  private static Duration seconds(Value value, boolean zeroIsNone) {
    return value.parse(
        zeroIsNone ? "a number of seconds, or 0 for none" : "a positive number of seconds",
        text -> {
          // Loading BigDecimal would take a twentieth of the time to connect.
          double seconds = text.matches("[-+.0-9eE]+") ? Double.parseDouble(text) : Double.NaN;
          return seconds > 0 || (seconds == 0 && zeroIsNone)
              ? Duration.ofNanos(
                  (long) Math.ceil(1e9 * Math.min(seconds, (double) FOREVER.toSeconds())))
              : null;
        });
  }

  private static Determinism determinism(Value value) {
    return value.parse(
        "true or strict",
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              // Those who come from HCCL may say false, which asks for nothing that true denies.
              case "true", "false", "1", "0" -> Determinism.REPEATABLE;
              case "strict" -> Determinism.STRICT;
              default -> null;
            });
  }
}
