package io.jccl.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Places the ranks of an imagined job on copies of one node. */
final class UniformSites {
  private record Seat(int numaNode, int gpu, int ringPosition, CpuSet cpus, Level inside) {}

  private UniformSites() {}

  static List<Site> of(int[] nodeSizes, int nodesPerPod, Hardware hardware) {
    Level network = hardware.network();
    Map<Integer, List<Seat>> seatsBySize = new HashMap<>();
    List<Site> sites = new ArrayList<>();
    for (int node = 0; node < nodeSizes.length; node++) {
      if (nodeSizes[node] < 1) {
        throw new IllegalArgumentException(
            "Node " + node + " has " + nodeSizes[node] + " ranks, but needs at least 1.");
      }
      String pod = nodesPerPod > 0 ? Integer.toString(node / nodesPerPod) : "";
      List<Seat> seats =
          seatsBySize.computeIfAbsent(
              nodeSizes[node],
              size -> hardware.gpus().isEmpty() ? onCpus(hardware, size) : onGpus(hardware, size));
      List<List<Nic>> nics = hardware.assignNics(seats.stream().mapToInt(Seat::numaNode).toArray());
      for (int rank = 0; rank < seats.size(); rank++) {
        Seat seat = seats.get(rank);
        sites.add(
            new Site(
                    node,
                    pod,
                    seat.numaNode,
                    seat.gpu,
                    seat.ringPosition,
                    seat.cpus,
                    node,
                    0,
                    seat.inside,
                    network)
                .using(seat.gpu < 0 ? nics.get(rank) : List.of()));
      }
    }
    return sites;
  }

  /** Gives rank i GPU i, and starts over if ranks outnumber GPUs. */
  private static List<Seat> onGpus(Hardware hardware, int ranks) {
    int used = Math.min(ranks, hardware.gpus().size());
    GpuRing ring = new GpuRing(hardware, used);
    int[] positions = ring.positions();
    Level level = ring.level();
    Level inside =
        new Level(level.link(), level.bytesPerSecond(), level.linkPerPair() && ranks == used, 1);
    List<Seat> seats = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      int gpu = rank % used;
      int numaNode = hardware.gpus().get(gpu).slot().numaNode();
      seats.add(new Seat(numaNode, gpu, positions[gpu], CpuSet.NONE, inside));
    }
    return seats;
  }

  /** Assigns the ranks in equal runs to the NUMA nodes, passing over those of memory alone. */
  private static List<Seat> onCpus(Hardware hardware, int ranks) {
    List<NumaNode> homes = new ArrayList<>();
    CpuSet taken = CpuSet.NONE;
    for (NumaNode numaNode : hardware.numaNodes()) {
      if (!taken.containsAll(numaNode.cpus())) {
        homes.add(numaNode);
        taken = taken.union(numaNode.cpus());
      }
    }
    if (homes.isEmpty()) {
      homes = hardware.numaNodes();
    }
    List<Seat> seats = new ArrayList<>();
    Level inside = Level.of(LinkClass.SHARED_MEMORY);
    for (int rank = 0; rank < ranks; rank++) {
      NumaNode home = homes.get((int) ((long) rank * homes.size() / ranks));
      seats.add(new Seat(home.id(), -1, home.id(), home.cpus(), inside));
    }
    return seats;
  }
}
