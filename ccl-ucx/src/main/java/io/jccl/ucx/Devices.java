package io.jccl.ucx;

import io.jccl.JcclException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The network devices that a rank may use, by UCX's names for them.
 *
 * @param loopback whether the rank must stay on the loopback interface
 * @param socketInterface the interface that holds the rank's address
 * @param rdmaPorts the active RDMA ports, such as {@code mlx5_0:1}
 */
record Devices(boolean loopback, String socketInterface, List<String> rdmaPorts) {
  static Devices of(InetAddress address) {
    if (address.isLoopbackAddress()) {
      return new Devices(true, "lo", List.of());
    }
    try {
      NetworkInterface holder = NetworkInterface.getByInetAddress(address);
      if (holder == null) {
        throw new JcclException(
            "UCX cannot listen on %s: no interface of this host has that address. Check JCCL_IF_IP."
                .formatted(address.getHostAddress()));
      }
      // UCX knows eth0, but not an alias such as eth0:1.
      String name = (holder.getParent() == null ? holder : holder.getParent()).getName();
      return new Devices(false, name, activeRdmaPorts(Path.of("/sys/class/infiniband")));
    } catch (IOException e) {
      throw new JcclException(
          "This host's network devices cannot be listed for UCX: %s. JCCL_NET=tcp needs no UCX."
              .formatted(e),
          e);
    }
  }

  /** Returns these devices with only some NICs' RDMA ports, if they have any that are active. */
  Devices preferring(List<String> nicNames) {
    List<String> ports =
        rdmaPorts.stream().filter(port -> nicNames.contains(port.split(":", 2)[0])).toList();
    return ports.isEmpty() ? this : new Devices(loopback, socketInterface, ports);
  }

  static List<String> activeRdmaPorts(Path sysfs) throws IOException {
    List<String> active = new ArrayList<>();
    for (Path device : children(sysfs)) {
      for (Path port : children(device.resolve("ports"))) {
        if (Files.readString(port.resolve("state")).strip().endsWith(" ACTIVE")) {
          active.add(device.getFileName() + ":" + port.getFileName());
        }
      }
    }
    return active.stream().sorted().toList();
  }

  private static List<Path> children(Path folder) throws IOException {
    List<Path> children = new ArrayList<>();
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
        entries.forEach(children::add);
      }
    }
    return children;
  }
}
