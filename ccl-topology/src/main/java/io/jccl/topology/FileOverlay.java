package io.jccl.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lays a file over what was detected, by bus id. A vendor's file tells where a virtual machine's
 * devices really sit, and leaves what they are, and all others, to detection.
 */
final class FileOverlay {
  private final Hardware file;
  private final Hardware detected;
  private final Inventory inventory = new Inventory();
  private final Map<String, Slot> statedSlots = new HashMap<>();
  private final Map<Integer, Integer> keptSwitches = new HashMap<>();

  private FileOverlay(Hardware file, Hardware detected) {
    this.file = file;
    this.detected = detected;
  }

  static Hardware of(Hardware file, Hardware detected) {
    var overlay = new FileOverlay(file, detected);
    overlay.addTree();
    overlay.addGpus();
    overlay.addNics();
    return overlay.inventory.finish(file.source() + " over " + detected.source());
  }

  private void addTree() {
    CpuSet stated =
        file.numaNodes().stream().map(NumaNode::cpus).reduce(CpuSet.NONE, CpuSet::union);
    detected.numaNodes().stream()
        .filter(node -> node.cpus().intersection(stated).count() == 0)
        .forEach(inventory::addNumaNode);
    file.numaNodes().forEach(inventory::addNumaNode);
    file.switches().forEach(inventory::addSwitch);
    Stream.of(
            file.unidentified().stream(),
            file.gpus().stream().map(Gpu::slot),
            file.nics().stream().map(Nic::slot))
        .flatMap(slots -> slots)
        .filter(slot -> !slot.busId().isEmpty())
        .forEach(slot -> statedSlots.put(Inventory.deviceOf(slot.busId()), slot));
  }

  private void addGpus() {
    detected.gpus().forEach(gpu -> inventory.addGpu(-1, gpu.model(), place(gpu.slot())));
    file.gpus().forEach(gpu -> inventory.addGpu(-1, gpu.model(), gpu.slot()));
    Hardware linked = file.gpuLinks().isEmpty() ? detected : file;
    linked.nvSwitches().forEach(inventory::addNvSwitch);
    for (GpuLink link : linked.gpuLinks()) {
      inventory.addLink(
          linked.gpus().get(link.from()).slot().busId(),
          link.to() == GpuLink.SWITCH ? "" : linked.gpus().get(link.to()).slot().busId(),
          link.link(),
          link.bytesPerSecond());
    }
  }

  private void addNics() {
    Set<Nic> left = new HashSet<>(file.nics());
    for (Nic found : detected.nics()) {
      Nic stated = file.nics().stream().filter(nic -> areOne(nic, found)).findFirst().orElse(found);
      left.remove(stated);
      List<String> names = new ArrayList<>(found.names());
      names.addAll(stated.names());
      addNic(
          new Nic(
              -1,
              names,
              stated.link().compareTo(found.link()) < 0 ? stated.link() : found.link(),
              (stated.portBytesPerSecond() > 0 ? stated : found).portBytesPerSecond(),
              found.down(),
              place(found.slot())));
    }
    file.nics().stream().filter(left::contains).forEach(this::addNic);
  }

  private void addNic(Nic nic) {
    var port = new Port("", nic.portBytesPerSecond(), nic.down());
    inventory.addNic(nic.link(), List.of(port), nic.names(), nic.slot());
  }

  private static boolean areOne(Nic stated, Nic found) {
    String busId = stated.slot().busId();
    return busId.isEmpty()
        ? stated.names().stream().anyMatch(found.names()::contains)
        : Inventory.deviceOf(busId).equals(Inventory.deviceOf(found.slot().busId()));
  }

  /** Returns a detected device's place in the file, or else under its own switches. */
  private Slot place(Slot found) {
    Slot stated = statedSlots.get(Inventory.deviceOf(found.busId()));
    if (stated == null) {
      return underOwnSwitches(found);
    }
    double speed = (stated.bytesPerSecond() > 0 ? stated : found).bytesPerSecond();
    return new Slot(stated.numaNode(), stated.parent(), found.busId(), speed);
  }

  private Slot underOwnSwitches(Slot found) {
    int above = found.parent();
    if (above != Slot.ROOT && !keptSwitches.containsKey(above)) {
      int index = inventory.addSwitch(underOwnSwitches(detected.switches().get(above)));
      keptSwitches.put(above, index);
    }
    return new Slot(
        found.numaNode(),
        keptSwitches.getOrDefault(above, Slot.ROOT),
        found.busId(),
        found.bytesPerSecond());
  }
}
