package io.jccl.runtime.settings;

import io.jccl.runtime.settings.Sources.Value;
import io.jccl.spi.Ports;
import io.jccl.spi.Setting;
import io.jccl.topology.Hardware;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Other libraries' variables, which apply where ours are unset. A script may have set one for
 * another program's sake, so one that cannot apply draws a warning and no error.
 */
enum ForeignVariable {
  NCCL_SOCKET_IFNAME(Setting.SOCKET_IFNAME, "it matches no interface that is up") {
    @Override
    @Nullable String translate(String text) {
      return Interfaces.matchesAny(text) ? text : null;
    }
  },

  NCCL_DEBUG(Setting.DEBUG, "it is none of NCCL's levels") {
    @Override
    @Nullable String translate(String text) {
      return switch (text.toUpperCase(Locale.ROOT)) {
        case "INFO", "ABORT", "TRACE" -> "info";
        case "NONE", "VERSION", "WARN" -> "warn";
        default -> null;
      };
    }
  },

  NCCL_TOPO_FILE(Setting.TOPO_FILE, "it cannot be read, and `jccl topo --file` says why") {
    @Override
    @Nullable String translate(String text) {
      try {
        var _ = Hardware.read(Path.of(text));
        return text;
      } catch (IllegalArgumentException _) {
        return null;
      }
    }
  },

  HCCL_IF_BASE_PORT(Setting.PORT_RANGE, "it is not a port from 1024 up") {
    @Override
    @Nullable String translate(String text) {
      int port = text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
      return port >= 1024 && port <= Ports.HIGHEST ? port + "-" + Ports.HIGHEST : null;
    }
  };

  private final Setting setting;
  private final String objection;

  ForeignVariable(Setting setting, String objection) {
    this.setting = setting;
    this.objection = objection;
  }

  static Optional<Value> find(Setting setting, Sources job) {
    for (ForeignVariable each : values()) {
      if (each.setting == setting) {
        return job.variable(each.name())
            .map(given -> each.translate(given.text()))
            .map(text -> new Value(each.name(), text));
      }
    }
    return Optional.empty();
  }

  static Stream<String> warnings(Sources job) {
    return Arrays.stream(values())
        .filter(each -> job.variable(each.name()).isPresent() && job.given(each.setting).isEmpty())
        .filter(each -> find(each.setting, job).isEmpty())
        .map(each -> "%s is ignored: %s.".formatted(each, each.objection));
  }

  /** Returns the value as our setting has it, or null if it cannot apply. */
  abstract @Nullable String translate(String text);
}
