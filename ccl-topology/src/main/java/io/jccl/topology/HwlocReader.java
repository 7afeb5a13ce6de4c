package io.jccl.topology;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Reads hwloc's XML, formats 2.x and 3.0. */
final class HwlocReader {
  private static final List<String> COMPUTE_DRIVERS = List.of("nvml", "rsmi", "cuda", "ze");

  private final Inventory inventory = new Inventory();
  private final HwlocLinks links = new HwlocLinks(inventory);
  private final boolean format3;
  private final PortProbe probe;
  private List<NumaNode> nodesWithCpus = List.of();

  private HwlocReader(boolean format3, PortProbe probe) {
    this.format3 = format3;
    this.probe = probe;
  }

  static Inventory read(XmlElement topology, PortProbe probe) {
    String version = topology.get("version");
    if (version.isEmpty() || version.startsWith("1.")) {
      throw topology.error(
          "This is hwloc's format 1. Convert it with: lstopo --whole-io -i OLD.xml NEW.xml");
    }
    if (!version.matches("[23](\\.[0-9]+)?")) {
      throw topology.badValue("version", "2.x or 3.x");
    }
    HwlocReader reader = new HwlocReader(version.startsWith("3"), probe);
    reader.readNumaNodes(topology, -1, "");
    if (reader.inventory.numaNodes().isEmpty()) {
      throw topology.error("<topology> has no NUMANode object, so it describes no hardware.");
    }
    reader.nodesWithCpus = new ArrayList<>();
    for (NumaNode node : reader.inventory.numaNodes()) {
      if (node.cpus().count() > 0) {
        reader.nodesWithCpus.add(node);
      }
    }
    reader.findDevices(topology);
    reader.links.read(topology);
    return reader.inventory;
  }

  /** Returns the value of an {@code <info>} child, or the empty string. */
  static String info(XmlElement object, String name) {
    for (XmlElement info : object.children("info")) {
      if (info.get("name").equals(name)) {
        return info.get("value");
      }
    }
    return "";
  }

  private void readNumaNodes(XmlElement parent, int cpuPackage, String cpuModel) {
    for (XmlElement object : parent.children("object")) {
      String stated = info(object, "CPUModel");
      String model = stated.isEmpty() ? cpuModel : stated;
      switch (object.require("type")) {
        case "Package" -> readNumaNodes(object, object.integer("os_index", -1), model);
        case "NUMANode" -> {
          inventory.addNumaNode(
              new NumaNode(
                  object.integer("os_index", -1),
                  cpuPackage,
                  model.isEmpty() ? modelOfPackageIn(parent) : model,
                  object.mask("cpuset"),
                  Math.max(0, object.number("local_memory", 0))));
          inventory.checkLimits(object);
        }
        default -> readNumaNodes(object, cpuPackage, model);
      }
    }
  }

  /** Memory that serves several packages sits beside them in the tree, not inside one. */
  private static String modelOfPackageIn(XmlElement parent) {
    for (XmlElement object : parent.children()) {
      if (object.get("type").equals("Package")) {
        return info(object, "CPUModel");
      }
    }
    return "";
  }

  private void findDevices(XmlElement parent) {
    List<XmlElement> pci = new ArrayList<>();
    for (XmlElement object : parent.children("object")) {
      switch (object.get("type")) {
        case "Bridge", "PCIDev" -> pci.add(object);
        default -> findDevices(object);
      }
    }
    int numaNode = pci.isEmpty() ? -1 : numaNodeOf(parent);
    for (XmlElement object : pci) {
      readPci(object, numaNode, Slot.ROOT, false);
    }
  }

  /** Returns the first NUMA node local to an object, or -1 if it is no nearer to some than all. */
  private int numaNodeOf(XmlElement object) {
    CpuSet local = object.mask("nodeset");
    List<NumaNode> near = new ArrayList<>();
    for (NumaNode node : nodesWithCpus) {
      if (local.contains(node.id())) {
        near.add(node);
      }
    }
    boolean everywhere =
        near.size() == nodesWithCpus.size() && object.get("type").equals("Machine");
    return near.isEmpty() || (near.size() > 1 && everywhere) ? -1 : near.getFirst().id();
  }

  /**
   * hwloc shows every port as a bridge: the root port, a switch's upstream port, its downstream
   * ports, and so on in turn. So a switch is a bridge below a port, or one with several devices.
   */
  private void readPci(XmlElement object, int numaNode, int parent, boolean belowPort) {
    if (object.get("type").equals("PCIDev")) {
      readDevice(object, slotOf(object, numaNode, parent));
    } else if (object.get("type").equals("Bridge")) {
      boolean host = object.get("pci_busid").isEmpty();
      boolean isSwitch = !host && (belowPort || hasSeveralDevices(object));
      int below =
          isSwitch && leadsToGpuOrNic(object)
              ? inventory.addSwitch(slotOf(object, numaNode, parent))
              : parent;
      for (XmlElement child : object.children("object")) {
        readPci(child, numaNode, below, !host && !isSwitch);
      }
    }
    inventory.checkLimits(object);
  }

  private static boolean hasSeveralDevices(XmlElement bridge) {
    Set<String> devices = new HashSet<>();
    for (XmlElement child : bridge.children("object")) {
      devices.add(Inventory.deviceOf(child.get("pci_busid")));
    }
    return devices.size() > 1;
  }

  private boolean leadsToGpuOrNic(XmlElement object) {
    if (object.get("type").equals("PCIDev")) {
      return isGpu(object) || isNic(object);
    }
    for (XmlElement child : object.children("object")) {
      if (leadsToGpuOrNic(child)) {
        return true;
      }
    }
    return false;
  }

  private void readDevice(XmlElement device, Slot slot) {
    if (isGpu(device)) {
      inventory.addGpu(-1, gpuModel(device), slot);
      links.addGpu(device, slot.busId());
    } else if (isNic(device)) {
      readNic(device, slot);
    } else if (device.get("subtype").equals("NVSwitch")) {
      inventory.addNvSwitch(slot.busId());
      links.addNvSwitch(device);
    }
  }

  private static boolean isGpu(XmlElement device) {
    for (XmlElement driver : device.children("object")) {
      for (String prefix : COMPUTE_DRIVERS) {
        if (driver.get("name").startsWith(prefix)) {
          return true;
        }
      }
    }
    return identityOf(device).isGpu();
  }

  private static boolean isNic(XmlElement device) {
    return identityOf(device).isNic();
  }

  private static String gpuModel(XmlElement device) {
    for (XmlElement driver : device.children("object")) {
      if (!info(driver, "GPUModel").isEmpty()) {
        return info(driver, "GPUModel");
      }
    }
    String name = info(device, "PCIDevice");
    return name.isEmpty() ? identityOf(device).vendorName() : name;
  }

  /** An RDMA device and a network interface of one function are two names for the same ports. */
  private void readNic(XmlElement device, Slot slot) {
    List<Port> rdma = new ArrayList<>();
    List<Port> interfaces = new ArrayList<>();
    List<String> interfaceNames = new ArrayList<>();
    boolean hasLid = false;
    for (XmlElement driver : device.children("object")) {
      // Format 2 numbers the kinds of OS device; format 3 gives each a bit.
      int kind = driver.integer("osdev_type", 0);
      String name = driver.get("name");
      if (format3 ? (kind & 32) != 0 : kind == 3) {
        rdma.add(probe.rdmaDevice(name));
        hasLid |= hasLid(driver);
      } else if (format3 ? (kind & 16) != 0 : kind == 2) {
        interfaces.add(probe.networkInterface(name));
        interfaceNames.add(name);
      }
    }
    LinkClass link = hasLid ? LinkClass.INFINIBAND : identityOf(device).network(!rdma.isEmpty());
    inventory.addNic(link, rdma.isEmpty() ? interfaces : rdma, interfaceNames, slot);
  }

  /** Only an InfiniBand port is given a local id, and a ConnectX-3's PCI class does not tell. */
  private static boolean hasLid(XmlElement driver) {
    return driver.children("info").stream()
        .filter(info -> info.get("name").matches("Port\\d+LID"))
        .anyMatch(info -> !info.get("value").matches("(0x)?(0*|ffff)"));
  }

  private static Slot slotOf(XmlElement object, int numaNode, int parent) {
    String stated = object.get("pci_link_speed");
    // hwloc has written the decimal comma of its user's locale.
    String digits = stated.isEmpty() ? "0" : stated.replace(',', '.');
    double gigabytes = object.speed("pci_link_speed", digits, "gigabytes a second");
    String busId = object.require("pci_busid").toLowerCase(Locale.ROOT);
    return new Slot(numaNode, parent, busId, gigabytes * 1e9);
  }

  /** Parses "class [vendor:device] ...". */
  private static PciIdentity identityOf(XmlElement device) {
    String type = device.require("pci_type");
    try {
      return new PciIdentity(
          Integer.parseInt(type, 0, 4, 16),
          Integer.parseInt(type, 6, 10, 16),
          Integer.parseInt(type, 11, 15, 16));
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      throw device.badValue("pci_type", "a class and ids such as \"0302 [10de:20b0]\"");
    }
  }
}
