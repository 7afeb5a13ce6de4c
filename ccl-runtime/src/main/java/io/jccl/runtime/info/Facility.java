package io.jccl.runtime.info;

import io.jccl.JcclException;
import io.jccl.runtime.bootstrap.Hello;
import io.jccl.runtime.bootstrap.Networks;
import io.jccl.runtime.device.DeviceProvider;
import io.jccl.runtime.kernel.NativeLibrary;
import io.jccl.runtime.settings.Sources;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.topology.Hardware;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Something that JCCL uses where it can.
 *
 * @param detail what was found or, if it does not work, why and the fix
 */
public record Facility(String name, boolean works, String detail) {
  /** Returns the version of this library. */
  public static String version() {
    return Hello.thisVersion();
  }

  /** Returns whether a launcher or a script has started this process as one of several ranks. */
  public static boolean isOneOfSeveralRanks() {
    return Sources.ofProcess(Map.of(), Optional.empty()).describesOneOfSeveralRanks();
  }

  /** Tries every facility in this process. */
  public static List<Facility> probeAll() {
    List<Facility> found = new ArrayList<>();
    found.add(describeVectors());
    found.add(probe("shm", SharedDirectory::describe));
    Networks.providers().forEach(net -> found.add(probe(net.name(), net::describe)));
    Facility cuda = probe("cuda", () -> DeviceProvider.find().describe());
    found.add(cuda);
    if (cuda.works) {
      found.add(probe("cublas", () -> DeviceProvider.find().describeBlas()));
      found.add(probe("direct", Facility::describeDirectMode));
    }
    Hardware hardware = Hardware.detect();
    found.add(new Facility("hwloc", !hardware.isFlat(), hardware.source()));
    return found;
  }

  private static Facility describeVectors() {
    String mode = System.getProperty("java.vm.info", "");
    boolean compiles = !mode.contains("interpreted mode") && !mode.contains("emulated-client");
    String inJava = compiles ? "in Java" : "not in Java under -Xint or -XX:TieredStopAtLevel";
    return NativeLibrary.obstacle()
        .map(
            why -> new Facility("vectors", compiles, inJava + "; for the faster C kernels, " + why))
        .orElse(new Facility("vectors", true, "in the C kernels"));
  }

  private static String describeDirectMode() {
    try {
      var _ = new Networks("auto").forDevices();
      return "UCX can carry device memory between nodes";
    } catch (JcclException e) {
      throw new JcclException(
          "between nodes, device calls go through host memory: " + e.getMessage(), e);
    }
  }

  private static Facility probe(String name, Supplier<String> description) {
    try {
      return new Facility(name, true, description.get());
    } catch (JcclException e) {
      return new Facility(name, false, String.valueOf(e.getMessage()));
    }
  }
}
