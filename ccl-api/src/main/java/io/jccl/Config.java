package io.jccl;

import io.jccl.spi.Setting;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Settings for {@link Communicator#connect(Config)}, which checks their values. Immutable. What is
 * not set here comes from a system property such as {@code jccl.exec.timeout}, then from an
 * environment variable such as {@code JCCL_EXEC_TIMEOUT}.
 */
public final class Config {
  private final Map<Setting, String> settings;
  private final @Nullable Store store;

  private Config(Map<Setting, String> settings, @Nullable Store store) {
    this.settings = Map.copyOf(settings);
    this.store = store;
  }

  /** Returns a builder with nothing set. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts with these settings. */
  public Builder toBuilder() {
    var builder = new Builder();
    builder.settings.putAll(settings);
    builder.store = store;
    return builder;
  }

  /**
   * Returns what a setting has been given: here, else as a system property, else in the
   * environment. Defaults, and what launchers and other libraries' variables give, do not count.
   *
   * @param variable such as {@code JCCL_PORT_RANGE}
   * @throws IllegalArgumentException if there is no such setting
   */
  public Optional<String> get(String variable) {
    Setting setting =
        Arrays.stream(Setting.values())
            .filter(each -> each.variable().equals(variable))
            .findAny()
            .orElseThrow(() -> new IllegalArgumentException(variable + " is not a setting."));
    return Stream.of(
            settings.getOrDefault(setting, ""),
            System.getProperty(setting.property(), ""),
            System.getenv().getOrDefault(variable, ""))
        .map(String::strip)
        .filter(text -> !text.isEmpty())
        .findFirst();
  }

  Config joining() {
    return toBuilder().set(Setting.JOIN, true).build();
  }

  Map<Setting, String> settings() {
    return settings;
  }

  Optional<Store> store() {
    return Optional.ofNullable(store);
  }

  /** Collects settings. Not thread-safe. */
  public static final class Builder {
    private final Map<Setting, String> settings = new EnumMap<>(Setting.class);
    private @Nullable Store store;

    private Builder() {}

    /** Sets {@code JCCL_RANK}: this rank's number, from 0. */
    public Builder rank(int rank) {
      return set(Setting.RANK, rank);
    }

    /** Sets {@code JCCL_SIZE}: the number of ranks. */
    public Builder size(int size) {
      return set(Setting.SIZE, size);
    }

    /**
     * Sets {@code JCCL_RENDEZVOUS}: the {@code host:port} where rank 0 listens, or a directory that
     * all ranks see.
     */
    public Builder rendezvous(String rendezvous) {
      store = null;
      return set(Setting.RENDEZVOUS, rendezvous);
    }

    /**
     * Has the ranks meet, and joiners find them, through a key-value service, in place of any
     * rendezvous. No secret is needed then.
     */
    public Builder store(Store store) {
      this.store = Objects.requireNonNull(store, "store");
      return this;
    }

    /** Sets {@code JCCL_SECRET}, which ranks prove to each other. */
    public Builder secret(String secret) {
      return set(Setting.SECRET, secret);
    }

    /** Sets {@code JCCL_SECRET_FILE}, which holds the secret if none is given. */
    public Builder secretFile(Path file) {
      return set(Setting.SECRET_FILE, file);
    }

    /** Sets {@code JCCL_PORT_RANGE}: the first and the last port on which this rank may listen. */
    public Builder portRange(int first, int last) {
      return set(Setting.PORT_RANGE, first + "-" + last);
    }

    /** Sets {@code JCCL_NODE_ID}: ranks with different ids never share memory. */
    public Builder nodeId(String nodeId) {
      return set(Setting.NODE_ID, nodeId);
    }

    /** Sets {@code JCCL_POD_ID}: nodes with the same id are nearer to each other than the rest. */
    public Builder podId(String podId) {
      return set(Setting.POD_ID, podId);
    }

    /** Sets {@code JCCL_NET}, the transport between nodes: auto, ucx or tcp. */
    public Builder network(String network) {
      return set(Setting.NET, network);
    }

    /** Sets {@code JCCL_IF_IP}: the local address to listen on. */
    public Builder interfaceAddress(String address) {
      return set(Setting.IF_IP, address);
    }

    /** Sets {@code JCCL_SOCKET_IFNAME}: which network interfaces may be used. */
    public Builder interfaceNames(String filter) {
      return set(Setting.SOCKET_IFNAME, filter);
    }

    /** Sets {@code JCCL_CUDA_DEVICE}: the ordinal of this rank's GPU. */
    public Builder cudaDevice(int ordinal) {
      return set(Setting.CUDA_DEVICE, ordinal);
    }

    /** Sets {@code JCCL_CUDA_MODE}, how device calls run: auto, kernel, direct or staged. */
    public Builder cudaMode(String mode) {
      return set(Setting.CUDA_MODE, mode);
    }

    /** Sets {@code JCCL_GPUDIRECT}, whether a network gets device memory: auto, off or force. */
    public Builder gpuDirect(String use) {
      return set(Setting.GPUDIRECT, use);
    }

    /** Sets {@code JCCL_ALGO}, which overrides the choice of algorithms. */
    public Builder algorithm(String algorithm) {
      return set(Setting.ALGO, algorithm);
    }

    /** Sets {@code JCCL_DETERMINISTIC}. */
    public Builder determinism(Determinism determinism) {
      return set(
          Setting.DETERMINISTIC,
          switch (determinism) {
            case REPEATABLE -> "true";
            case STRICT -> "strict";
          });
    }

    /** Sets {@code JCCL_BUFFSIZE}: the cap on a rank's scratch and staging memory. */
    public Builder bufferMegabytes(int megabytes) {
      return set(Setting.BUFFSIZE, megabytes);
    }

    /**
     * Sets {@code JCCL_EAGER_LIMIT}: the most bytes that are sent without waiting for a receive.
     */
    public Builder eagerLimit(int bytes) {
      return set(Setting.EAGER_LIMIT, bytes);
    }

    /** Sets {@code JCCL_TOPO_FILE}: hwloc or NCCL XML that describes this node's hardware. */
    public Builder topologyFile(Path file) {
      return set(Setting.TOPO_FILE, file);
    }

    /** Sets {@code JCCL_TUNING_FILE}: a profile that {@code jccl tune} wrote. */
    public Builder tuningFile(Path file) {
      return set(Setting.TUNING_FILE, file);
    }

    /** Sets {@code JCCL_CONNECT_TIMEOUT}: how long to wait for all ranks to join. */
    public Builder connectTimeout(Duration timeout) {
      return set(Setting.CONNECT_TIMEOUT, seconds(timeout));
    }

    /** Sets {@code JCCL_EXEC_TIMEOUT}: how long a call may wait. Zero is no limit. */
    public Builder callTimeout(Duration timeout) {
      return set(Setting.EXEC_TIMEOUT, seconds(timeout));
    }

    /**
     * Sets {@code JCCL_LIVENESS_TIMEOUT}: how long a rank may be silent before it counts as dead.
     */
    public Builder livenessTimeout(Duration timeout) {
      return set(Setting.LIVENESS_TIMEOUT, seconds(timeout));
    }

    /** Sets {@code JCCL_DEBUG}: "info" logs the topology, the transports and each choice. */
    public Builder debug(String level) {
      return set(Setting.DEBUG, level);
    }

    /** Sets {@code JCCL_TRACE_FILE}: where a timeline of all ranks goes, for Perfetto. */
    public Builder traceFile(Path file) {
      return set(Setting.TRACE_FILE, file);
    }

    /** Returns the settings made so far. */
    public Config build() {
      return new Config(settings, store);
    }

    private Builder set(Setting setting, Object value) {
      settings.put(setting, Objects.requireNonNull(value, setting.variable()).toString());
      return this;
    }

    private static String seconds(Duration duration) {
      return BigDecimal.valueOf(duration.toSeconds())
          .add(BigDecimal.valueOf(duration.toNanosPart(), 9))
          .stripTrailingZeros()
          .toPlainString();
    }
  }
}
