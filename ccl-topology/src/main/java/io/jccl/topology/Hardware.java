package io.jccl.topology;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** One node's NUMA nodes, PCIe switches, GPUs, GPU links and NICs. Immutable. */
public final class Hardware {
  private final String source;
  private final List<NumaNode> numaNodes;
  private final PciTree pci;
  private final List<Gpu> gpus;
  private final List<GpuLink> gpuLinks;
  private final List<String> nvSwitches;
  private final List<Nic> nics;
  private final List<String> notes;
  private final NicChoice nicChoice;

  Hardware(
      String source,
      List<NumaNode> numaNodes,
      PciTree pci,
      List<Gpu> gpus,
      List<GpuLink> gpuLinks,
      List<String> nvSwitches,
      List<Nic> nics,
      List<String> notes) {
    this.source = source;
    this.numaNodes = List.copyOf(numaNodes);
    this.pci = pci;
    this.gpus = List.copyOf(gpus);
    this.gpuLinks = List.copyOf(gpuLinks);
    this.nvSwitches = List.copyOf(nvSwitches);
    this.nics = List.copyOf(nics);
    this.notes = List.copyOf(notes);
    this.nicChoice = new NicChoice(pci, gpus, nics);
  }

  /**
   * Asks hwloc about this machine, waiting 10 seconds at most. Where hwloc is absent or fails, the
   * result is one flat node whose {@link #source} says why. Each call starts a process.
   */
  public static Hardware detect() {
    return Lstopo.detect(System.getenv().getOrDefault("PATH", ""), Lstopo.DEADLINE);
  }

  /**
   * Reads hwloc XML (2.x or 3.0) or NCCL topology XML.
   *
   * @throws IllegalArgumentException naming the file, the line and the cause
   */
  public static Hardware read(Path file) {
    return read(file, UnaryOperator.identity());
  }

  /**
   * Likewise for the machine that a job runs on. NCCL's files may leave much out, so one of those
   * is laid over what was detected.
   */
  public static Hardware readOver(Path file, Supplier<Hardware> detected) {
    return read(file, partial -> FileOverlay.of(partial, detected.get()));
  }

  private static Hardware read(Path file, UnaryOperator<Hardware> complete) {
    String prefix = "Cannot read the topology file " + file;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] document = in.readNBytes(XmlParser.MAX_BYTES + 1);
      if (document.length > XmlParser.MAX_BYTES) {
        throw new IllegalArgumentException(
            prefix + ": it is larger than the limit of " + (XmlParser.MAX_BYTES >> 20) + " MiB.");
      }
      XmlElement root = XmlParser.parse(document);
      return switch (root.name()) {
        case "topology" -> HwlocReader.read(root, PortProbe.NONE).finish(file + " (hwloc XML)");
        case "system" -> complete.apply(NcclReader.read(root).finish(file + " (NCCL XML)"));
        default ->
            throw root.error(
                "The root element is <"
                    + root.name()
                    + ">, but hwloc's is <topology> and NCCL's is <system>.");
      };
    } catch (BadXmlException e) {
      throw new IllegalArgumentException(prefix + ", " + e.getMessage(), e);
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException(prefix + ": there is no such file.", e);
    } catch (AccessDeniedException e) {
      throw new IllegalArgumentException(prefix + ": permission is denied.", e);
    } catch (IOException e) {
      throw new IllegalArgumentException(prefix + ": " + e.getMessage() + ".", e);
    }
  }

  /**
   * Returns only the NUMA nodes, which is all that ranks of one node need for host buffers. Linux
   * lists them, so this starts no process and no XML parser.
   */
  public static Hardware detectNumaNodes() {
    return NumaProbe.read(Path.of("/sys/devices/system/node"));
  }

  /** Returns one NUMA node with no devices and an unstated number of CPUs. */
  public static Hardware flat() {
    return flat("one flat node", CpuSet.NONE);
  }

  static Hardware flat(String source, CpuSet cpus) {
    Inventory inventory = new Inventory();
    inventory.addNumaNode(new NumaNode(0, -1, "", cpus, 0));
    return inventory.finish(source);
  }

  /** Returns this node with only the given GPUs, joined as their driver says. */
  public Hardware withGpus(List<NvLinks> reports) {
    Inventory inventory = new Inventory();
    for (NvLinks report : reports.stream().distinct().toList()) {
      String busId = report.busId();
      Gpu gpu = gpuAt(busId).orElse(new Gpu(-1, "", new Slot(-1, Slot.ROOT, busId, 0)));
      inventory.addGpu(gpu.index(), gpu.model(), gpu.slot());
      for (String farEnd : report.farEnds()) {
        LinkClass link = farEnd.equals(NvLinks.SWITCH) ? LinkClass.NVSWITCH : LinkClass.NVLINK;
        inventory.addLink(busId, farEnd, link, NvLinks.bytesPerSecond(report.computeCapability()));
      }
    }
    Hardware found = inventory.finish(source);
    return new Hardware(
        source, numaNodes, pci, found.gpus, found.gpuLinks, nvSwitches, nics, notes);
  }

  /** Returns the GPU with a bus id, such as {@code 0000:3b:00.0}. */
  public Optional<Gpu> gpuAt(String busId) {
    return gpus.stream().filter(gpu -> gpu.slot().busId().equalsIgnoreCase(busId)).findFirst();
  }

  /** Returns one line: hwloc's version, or the file, or why the node is flat and the fix. */
  public String source() {
    return source;
  }

  /** Returns whether this stands in for hardware that was neither detected nor read. */
  public boolean isFlat() {
    return source.startsWith("one flat node");
  }

  /** Returns the NUMA nodes in order of id; there is at least one. */
  public List<NumaNode> numaNodes() {
    return numaNodes;
  }

  /** Returns the PCIe switches, each after the one above it. */
  public List<Slot> switches() {
    return pci.switches();
  }

  /** Returns the PCI devices that a partial file lists without saying what they are. */
  public List<Slot> unidentified() {
    return pci.unidentified();
  }

  /** Returns the GPUs, in the order of a file's own numbers if it has them, else of bus id. */
  public List<Gpu> gpus() {
    return gpus;
  }

  /** Returns the NVLink, NVSwitch and xGMI connections. */
  public List<GpuLink> gpuLinks() {
    return gpuLinks;
  }

  /** Returns the bus ids of the NVSwitches. */
  public List<String> nvSwitches() {
    return nvSwitches;
  }

  /** Returns the NICs in order of bus id. */
  public List<Nic> nics() {
    return nics;
  }

  /** Returns the NICs fit for collectives: not those that are down or outclassed by others. */
  public List<Nic> usableNics() {
    return nicChoice.usable();
  }

  /** Returns the usable NIC nearest to a GPU. Equally near ones are shared out evenly. */
  public Optional<Nic> nearestNic(Gpu gpu) {
    return nicChoice.nearest(gpu);
  }

  /**
   * Divides the usable RDMA NICs among a host's ranks: one or two each, the least used of those on
   * the rank's NUMA node or, if it has none, of all.
   *
   * @param numaNodes each rank's, or -1
   */
  public List<List<Nic>> assignNics(int[] numaNodes) {
    return nicChoice.assign(numaNodes);
  }

  /** Returns sentences on what the source left out or got wrong. */
  public List<String> notes() {
    return notes;
  }

  /** Returns the level that the usable NICs make between nodes. */
  Level network() {
    return nicChoice.level();
  }

  PciTree pci() {
    return pci;
  }
}
