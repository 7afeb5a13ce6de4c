package io.jccl.ucx;

import io.jccl.spi.Ports;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The UCX settings that we change. docs/ucx.md lists them. */
final class Tuning {
  /** UCX sends a message of this many bytes or more from our memory, and not from a copy. */
  static final int ZERO_COPY_BYTES = 1024;

  private static final Set<String> SHARED_MEMORY =
      Set.of("all", "sm", "shm", "mm", "posix", "sysv", "xpmem");

  private Tuning() {}

  /** Returns the variables that UCX reads as it is loaded; a user's own values win. */
  static Map<String, String> processDefaults(Map<String, String> environment) {
    Map<String, String> defaults = new LinkedHashMap<>();
    // The JVM takes SIGSEGV for null checks and safepoints, and SIGHUP to shut down.
    defaults.put("UCX_ERROR_SIGNALS", "");
    defaults.put("UCX_DEBUG_SIGNO", "0");
    // The cache misses device memory allocated before UCX was loaded, and takes it for the host's.
    defaults.put("UCX_MEMTYPE_CACHE", "n");
    defaults.put("UCX_LOG_FILE", "stderr");
    String transports = environment.getOrDefault("UCX_TLS", "^");
    if (!transports.startsWith("^") && !Collections.disjoint(names(transports), SHARED_MEMORY)) {
      // Otherwise endpoints that survive their peer's death pass over shared memory in silence.
      defaults.put("UCX_MM_ERROR_HANDLING", "y");
    }
    return defaults;
  }

  /** Returns the settings of the context of a rank that listens on an address of this host. */
  static Map<String, String> of(InetAddress address, Version version) {
    return of(Devices.of(address), version, System.getenv());
  }

  static Map<String, String> of(Devices devices, Version version, Map<String, String> environment) {
    Map<String, String> settings = common(devices, List.of("sm"), version, environment);
    settings.put("ZCOPY_THRESH", Integer.toString(ZERO_COPY_BYTES));
    if (devices.rdmaPorts().isEmpty()) {
      // Over TCP a rendezvous costs round trips that a frame cannot repay.
      putDefault(settings, environment, "RNDV_THRESH", Integer.toString(Bulk.LEAST_BYTES));
    }
    return settings;
  }

  /** Returns the same settings without the CUDA transports. UCX warns if it has none. */
  static Map<String, String> withoutCuda(Map<String, String> settings) {
    Map<String, String> changed = new LinkedHashMap<>(settings);
    changed.computeIfPresent("TLS", (_, transports) -> without(List.of("cuda"), transports));
    return changed;
  }

  /**
   * Returns the settings of a context for device memory. It does without CUDA IPC, whose mappings
   * UCX 1.22 drops for the whole process when one endpoint closes.
   */
  static Map<String, String> ofGpu(
      Devices devices, boolean rdmaOnly, Version version, Map<String, String> environment) {
    List<String> ruledOut =
        rdmaOnly ? List.of("sm", "cuda_ipc", "gdr_copy", "tcp") : List.of("sm", "cuda_ipc");
    Map<String, String> settings = common(devices, ruledOut, version, environment);
    // Otherwise UCX arms a CUDA transport as it falls idle, and aborts if the GPU has faulted.
    settings.put("ADAPTIVE_PROGRESS", "n");
    if (rdmaOnly) {
      // Not every build has gdr_copy.
      putDefault(settings, environment, "WARN_INVALID_CONFIG", "n");
    }
    return settings;
  }

  private static Map<String, String> common(
      Devices devices, List<String> ruledOut, Version version, Map<String, String> environment) {
    Map<String, String> settings = new LinkedHashMap<>();
    String transports = without(ruledOut, environment.getOrDefault("UCX_TLS", ""));
    settings.put("TLS", transports);

    String chosen = devices.loopback() ? null : environment.get("UCX_NET_DEVICES");
    if (chosen == null) {
      List<String> usable = new ArrayList<>(devices.rdmaPorts());
      usable.addFirst(devices.socketInterface());
      chosen = String.join(",", usable);
      settings.put("NET_DEVICES", chosen);
      // A device of our choosing may lack its driver, or be ruled out by UCX_TLS.
      putDefault(settings, environment, "WARN_INVALID_CONFIG", "n");
    }

    // Older versions warn about a setting that none of the transports in use takes.
    boolean usesTcp = allows(transports, "tcp") && allows(chosen, devices.socketInterface());
    if (usesTcp && !environment.containsKey("UCX_TCP_CONN_NB")) {
      // A blocking connect to a host that has vanished would hold the rank for minutes.
      settings.put(version.isAtLeast(1, 17) ? "TCP_CONN_NB" : "CONN_NB", "y");
    }
    return settings;
  }

  /** Returns settings under which TCP, if they use it, listens only on some ports. */
  static Map<String, String> within(Ports ports, Map<String, String> settings, Version version) {
    String prefix = version.isAtLeast(1, 17) ? "TCP_" : "";
    Map<String, String> bounded = new LinkedHashMap<>(settings);
    boolean usesTcp =
        settings.containsKey(prefix + "CONN_NB") || System.getenv("UCX_TCP_CONN_NB") != null;
    if (usesTcp && !ports.isAny()) {
      bounded.put(prefix + "PORT_RANGE", ports.toString());
    }
    return bounded;
  }

  /**
   * Rules out some transports, such as those that pretend nodes could share; and "self", so that
   * UCX fails at once if it has no real device. A list of transports to use is the user's business.
   */
  private static String without(List<String> ruledOut, String asked) {
    if (!asked.isEmpty() && !asked.startsWith("^")) {
      return asked;
    }
    return Stream.of(names(asked), ruledOut, List.of("self"))
        .flatMap(List::stream)
        .filter(name -> !name.isEmpty())
        .distinct()
        .collect(Collectors.joining(",", "^", ""));
  }

  private static void putDefault(
      Map<String, String> settings, Map<String, String> environment, String name, String value) {
    if (!environment.containsKey("UCX_" + name)) {
      settings.put(name, value);
    }
  }

  /** Reads one of UCX's lists: {@code all}, {@code a,b}, or {@code ^a,b} for all but those. */
  private static boolean allows(String list, String name) {
    return list.equals("all") || names(list).contains(name) != list.startsWith("^");
  }

  private static List<String> names(String list) {
    return List.of(list.replace("^", "").split(","));
  }
}
