package io.jccl.spi;

import java.util.Locale;
import java.util.Optional;

/** Every setting, declared once. A test holds docs/settings.md to this table. */
public enum Setting {
  RANK("", false),
  SIZE("", false),
  RENDEZVOUS("", false),
  SECRET("", false),
  SECRET_FILE("", false),
  JOIN("false", false),
  NODE_ID("", false),
  POD_ID("", false),
  NET("auto", false),
  IF_IP("", true),
  SOCKET_IFNAME("", true),
  PORT_RANGE("", false),
  CUDA_DEVICE("", false),
  CUDA_MODE("auto", false),
  GPUDIRECT("auto", false),
  ALGO("NA", true),
  DETERMINISTIC("true", true),
  BUFFSIZE("200", true),
  EAGER_LIMIT("16384", false),
  TOPO_FILE("", false),
  TUNING_FILE("", false),
  CONNECT_TIMEOUT("120", true),
  EXEC_TIMEOUT("1800", true),
  LIVENESS_TIMEOUT("60", false),
  DEBUG("warn", false),
  TRACE_FILE("", false);

  private final String defaultValue;
  private final boolean hasHcclTwin;

  Setting(String defaultValue, boolean hasHcclTwin) {
    this.defaultValue = defaultValue;
    this.hasHcclTwin = hasHcclTwin;
  }

  /** Returns the environment variable, such as {@code JCCL_EXEC_TIMEOUT}. */
  public String variable() {
    return "JCCL_" + name();
  }

  /** Returns the system property, such as {@code jccl.exec.timeout}. */
  public String property() {
    return variable().toLowerCase(Locale.ROOT).replace('_', '.');
  }

  /** Returns the {@code HCCL_} variable that applies when nothing else sets this one. */
  public Optional<String> hcclTwin() {
    return hasHcclTwin ? Optional.of("HCCL_" + name()) : Optional.empty();
  }

  /** Returns the value when nothing sets one; empty if there is none. */
  public String defaultValue() {
    return defaultValue;
  }
}
