package io.jccl.cuda.driver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** NVIDIA's management library, which comes with the driver and knows the NVLinks. */
public final class Nvml {
  private static final int SUCCESS = 0;
  private static final int REMOTE_SWITCH = 2;
  private static final int MOST_LINKS = 36;

  // The layout of nvmlPciInfo_t.
  private static final int PCI_INFO_BYTES = 68;
  private static final int DOMAIN = 16;
  private static final int BUS = 20;
  private static final int DEVICE = 24;

  private static final Map<String, List<String>> LINKS = new ConcurrentHashMap<>();

  private final SymbolLookup library;

  private Nvml(SymbolLookup library) {
    this.library = library;
  }

  /**
   * Returns, for each active NVLink of a GPU, the bus id at its far end, which is empty for a
   * switch. Without NVML there are none.
   */
  public static List<String> linksOf(String busId) {
    return LINKS.computeIfAbsent(
        busId,
        _ ->
            Natives.find("libnvidia-ml.so.1")
                .map(library -> new Nvml(library).query(busId))
                .orElse(List.of()));
  }

  private List<String> query(String busId) {
    if (!call("nvmlInit_v2")) {
      return List.of();
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handle = arena.allocate(ADDRESS);
      return call("nvmlDeviceGetHandleByPciBusId_v2", arena.allocateFrom(busId), handle)
          ? linksOf(handle.get(ADDRESS, 0), arena)
          : List.of();
    } finally {
      call("nvmlShutdown");
    }
  }

  private List<String> linksOf(MemorySegment gpu, Arena arena) {
    MemorySegment answer = arena.allocate(JAVA_INT);
    MemorySegment pci = arena.allocate(PCI_INFO_BYTES, Long.BYTES);
    List<String> farEnds = new ArrayList<>();
    for (int link = 0; link < MOST_LINKS; link++) {
      if (!call("nvmlDeviceGetNvLinkState", gpu, link, answer) || answer.get(JAVA_INT, 0) == 0) {
        continue;
      }
      if (call("nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link, answer)
          && answer.get(JAVA_INT, 0) == REMOTE_SWITCH) {
        farEnds.add("");
      } else if (call("nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, pci)) {
        farEnds.add(
            String.format(
                Locale.ROOT,
                "%04x:%02x:%02x.0",
                pci.get(JAVA_INT, DOMAIN),
                pci.get(JAVA_INT, BUS),
                pci.get(JAVA_INT, DEVICE)));
      }
    }
    return List.copyOf(farEnds);
  }

  /** Returns whether the function exists, and succeeds. Arguments are integers or segments. */
  private boolean call(String name, Object... arguments) {
    MemoryLayout[] parameters =
        Arrays.stream(arguments)
            .map(argument -> argument instanceof Integer ? JAVA_INT : ADDRESS)
            .toArray(MemoryLayout[]::new);
    return library
        .find(name)
        .map(address -> new NativeFunction(address, parameters).call(arguments) == SUCCESS)
        .orElse(false);
  }
}
