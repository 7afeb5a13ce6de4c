package io.jccl.ucx;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The transports that a context has opened, each with its device, as in {@code tcp/eth0}. */
record Resources(List<String> names) {
  private static final Pattern LINE = Pattern.compile("(?m)^#\\s+resource .*\\s(\\S+/\\S+)\\s*$");

  /** UCX lists them only in a report for people. */
  @SuppressWarnings("restricted")
  static Resources of(Context context) {
    String report =
        Libc.capture(
            stream -> {
              try (Arena arena = Arena.ofConfined()) {
                MemorySegment print = Library.lookup(arena).findOrThrow("ucp_context_print_info");
                Linker.nativeLinker()
                    .downcallHandle(print, FunctionDescriptor.ofVoid(ADDRESS, ADDRESS))
                    .invokeExact(context.handle(), stream);
              } catch (Throwable e) {
                throw Unchecked.from(e);
              }
            });
    return new Resources(LINE.matcher(report).results().map(line -> line.group(1)).toList());
  }

  /** Returns a warning if a host's RDMA ports all go unused, with the likely cause. */
  Optional<String> unusedRdma(Devices devices, Map<String, String> environment) {
    List<String> ports = devices.rdmaPorts();
    if (ports.isEmpty()
        || names.stream().anyMatch(name -> ports.contains(name.substring(name.indexOf('/') + 1)))) {
      return Optional.empty();
    }
    String settings =
        Stream.of("UCX_TLS", "UCX_NET_DEVICES")
            .filter(environment::containsKey)
            .map(name -> name + "=" + environment.get(name))
            .collect(Collectors.joining(" and "));
    return Optional.of(
        "UCX uses %s, and none of the RDMA ports %s. %s"
            .formatted(
                this,
                ports,
                settings.isEmpty()
                    ? "This build of UCX, or this host, may lack the verbs libraries."
                    : "Unset " + settings + ", unless you mean that."));
  }

  @Override
  public String toString() {
    return String.join(", ", names);
  }
}
