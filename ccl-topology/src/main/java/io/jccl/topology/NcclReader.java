package io.jccl.topology;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Reads the XML of {@code NCCL_TOPO_FILE} and {@code NCCL_TOPO_DUMP_FILE}, and RCCL's dialect. NCCL
 * fills in at run time whatever such a file leaves out, so almost everything is optional.
 */
final class NcclReader {
  private static final int NVSWITCH_CLASS = 0x068000;
  private static final int PROCESSOR_CLASS = 0x068001;

  private final Inventory inventory = new Inventory();

  private NcclReader() {}

  static Inventory read(XmlElement system) {
    NcclReader reader = new NcclReader();
    List<XmlElement> cpus = system.children("cpu");
    if (cpus.isEmpty()) {
      throw system.error("<system> has no <cpu> element, so it describes no hardware.");
    }
    String host = "";
    for (XmlElement cpu : cpus) {
      String hash = cpu.get("host_hash");
      host = host.isEmpty() ? hash : host;
      if (hash.isEmpty() || hash.equals(host)) {
        reader.readCpu(cpu);
      } else {
        reader.inventory.note("The file describes several hosts; only the first is read.");
      }
    }
    return reader.inventory;
  }

  private void readCpu(XmlElement cpu) {
    cpu.require("numaid");
    int numaNode = Math.max(-1, cpu.integer("numaid", -1));
    String vendor = cpu.get("vendor").replace("Genuine", "").replace("Authentic", "");
    String model = (vendor + " " + cpu.get("arch")).strip();
    inventory.addNumaNode(new NumaNode(numaNode, -1, model, cpu.mask("affinity"), 0));
    inventory.checkLimits(cpu);
    for (XmlElement pci : cpu.children("pci")) {
      readPci(pci, numaNode, Slot.ROOT);
    }
    for (XmlElement nic : cpu.children("nic")) {
      readNic(List.of(nic), new PciIdentity(-1, -1, -1), new Slot(numaNode, Slot.ROOT, "", 0));
      inventory.checkLimits(nic);
    }
  }

  private void readPci(XmlElement pci, int numaNode, int parent) {
    Slot slot = new Slot(numaNode, parent, busId(pci, "busid"), linkSpeed(pci));
    PciIdentity identity =
        new PciIdentity(
            pci.integer("class", -1) >> 8, pci.integer("vendor", -1), pci.integer("device", -1));
    List<XmlElement> below = pci.children("pci");
    if (!below.isEmpty()) {
      int index = inventory.addSwitch(slot);
      for (XmlElement child : below) {
        readPci(child, numaNode, index);
      }
    } else if (!pci.children("gpu").isEmpty()) {
      readGpu(pci.children("gpu").getFirst(), identity, slot);
    } else if (!pci.children("nic").isEmpty() || identity.isNic()) {
      readNic(pci.children("nic"), identity, slot);
    } else if (identity.isGpu()) {
      inventory.addGpu(-1, identity.vendorName(), slot);
    } else if (identity.isNvSwitch()) {
      inventory.addNvSwitch(slot.busId());
    } else if (identity.isBridge()) {
      inventory.addSwitch(slot);
    } else if (identity.pciClass() < 0) {
      inventory.addUnidentified(slot);
    }
    inventory.checkLimits(pci);
  }

  private void readGpu(XmlElement gpu, PciIdentity identity, Slot slot) {
    String gcn = gfxName(gpu.get("gcn"));
    int sm = gpu.integer("sm", 0);
    String model =
        !gcn.isEmpty() ? "AMD " + gcn : sm > 0 ? "NVIDIA sm_" + sm : identity.vendorName();
    inventory.addGpu(gpu.integer("dev", -1), model, slot);
    for (XmlElement link : gpu.children("xgmi")) {
      double speed = count(link, "count", 1) * xgmiSpeed(gcn);
      inventory.addLink(slot.busId(), busId(link, "target"), LinkClass.XGMI, speed);
    }
    for (XmlElement link : gpu.children("nvlink")) {
      double speed = count(link, "count", 1) * NvLinks.bytesPerSecond(sm);
      int targetClass = link.integer("tclass", -1);
      if (targetClass == NVSWITCH_CLASS) {
        // NCCL gives all ones for switches that a virtual machine cannot see.
        if (!busId(link, "target").startsWith("fffffff")) {
          inventory.addNvSwitch(busId(link, "target"));
        }
        inventory.addLink(slot.busId(), "", LinkClass.NVSWITCH, speed);
      } else if (targetClass != PROCESSOR_CLASS) {
        inventory.addLink(slot.busId(), busId(link, "target"), LinkClass.NVLINK, speed);
      }
    }
  }

  private void readNic(List<XmlElement> nics, PciIdentity identity, Slot slot) {
    List<Port> ports = new ArrayList<>();
    boolean rdma = false;
    for (XmlElement nic : nics) {
      for (XmlElement net : nic.children("net")) {
        int port = net.integer("port", 0);
        String name = port > 1 ? net.get("name") + ":" + port : net.get("name");
        double megabits = Math.max(0, net.integer("speed", 0)); // Virtual NICs say -1.
        ports.add(new Port(name, megabits * 1e6 / 8, false));
        rdma |= port > 0 || net.integer("gdr", 0) > 0; // NCCL's sockets have port 0.
      }
    }
    inventory.addNic(identity.network(rdma), ports, List.of(), slot);
  }

  private static String busId(XmlElement element, String attribute) {
    return element.require(attribute).toLowerCase(Locale.ROOT);
  }

  private static int count(XmlElement element, String attribute, int absent) {
    int count = element.integer(attribute, absent);
    if (count < 0) {
      throw element.badValue(attribute, "a count of 0 or more");
    }
    return count;
  }

  /**
   * Converts Linux's wording, such as "16.0 GT/s PCIe" or "Unknown", less the line code's share.
   */
  private static double linkSpeed(XmlElement pci) {
    String stated = pci.get("link_speed").toLowerCase(Locale.ROOT);
    if (stated.isEmpty() || stated.startsWith("unknown")) {
      return 0;
    }
    int unit = stated.indexOf("gt/s");
    String digits = unit < 0 ? stated : stated.substring(0, unit);
    double transfers = pci.speed("link_speed", digits, "a rate such as \"16 GT/s\"");
    double payload = transfers <= 5 ? 8.0 / 10 : transfers <= 32 ? 128.0 / 130 : 242.0 / 256;
    return transfers * 1e9 * payload / 8 * count(pci, "link_width", 0);
  }

  /** Older RCCL files give a bare number, and 910 for gfx90a; newer ones append feature flags. */
  private static String gfxName(String gcn) {
    String name = gcn.split(":", -1)[0];
    if (name.isEmpty() || name.startsWith("gfx")) {
      return name;
    }
    return name.equals("910") ? "gfx90a" : "gfx" + name;
  }

  /** The files count links but give no speed, so these are the maker's peak rates, one way. */
  private static double xgmiSpeed(String gfx) {
    if (gfx.startsWith("gfx95")) {
      return 76.8e9;
    }
    return gfx.startsWith("gfx94") ? 64e9 : gfx.equals("gfx90a") ? 50e9 : 46e9;
  }
}
