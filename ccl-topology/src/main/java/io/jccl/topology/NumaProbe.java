package io.jccl.topology;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the NUMA nodes from sysfs. */
final class NumaProbe {
  private NumaProbe() {}

  /** A kernel without NUMA has no such folder, and its machine is one flat node. */
  static Hardware read(Path folder) {
    var inventory = new Inventory();
    try (DirectoryStream<Path> nodes = Files.newDirectoryStream(folder, "node[0-9]*")) {
      for (Path node : nodes) {
        int id = Integer.parseInt(node.getFileName().toString().substring("node".length()));
        CpuSet cpus = CpuSet.parseMask(Files.readString(node.resolve("cpumap")));
        inventory.addNumaNode(new NumaNode(id, -1, "", cpus, 0));
      }
    } catch (IOException e) {
      return Hardware.flat();
    }
    return inventory.finish(folder.toString());
  }
}
