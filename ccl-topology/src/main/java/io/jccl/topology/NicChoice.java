package io.jccl.topology;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Picks the NICs that carry collectives, and the one for each GPU. */
final class NicChoice {
  /** A NIC this many times slower than the best is taken for a management port. */
  private static final int OUTCLASSED = 4;

  /** UCX spreads a message over no more. */
  private static final int MOST_FOR_A_RANK = 2;

  private final List<Nic> usable;
  private final int[] nearestByGpu;

  NicChoice(PciTree pci, List<Gpu> gpus, List<Nic> nics) {
    usable = List.copyOf(fastOnes(bestGrade(nics)));
    nearestByGpu = new int[gpus.size()];
    if (!usable.isEmpty() && !gpus.isEmpty()) {
      shareOut(pci, gpus);
    }
  }

  /** GPUs with few NICs to choose from go first, so that the others can even out the load. */
  private void shareOut(PciTree pci, List<Gpu> gpus) {
    List<int[]> choices = gpus.stream().map(gpu -> equallyNearest(pci, gpu)).toList();
    List<Gpu> turns = new ArrayList<>(gpus);
    turns.sort(Comparator.comparingInt(gpu -> choices.get(gpu.index()).length));
    int[] users = new int[usable.size()];
    for (Gpu gpu : turns) {
      int best = choices.get(gpu.index())[0];
      for (int nic : choices.get(gpu.index())) {
        best = users[nic] < users[best] ? nic : best;
      }
      users[best]++;
      nearestByGpu[gpu.index()] = best;
    }
  }

  /** Returns positions in the list of usable NICs. */
  private int[] equallyNearest(PciTree pci, Gpu gpu) {
    int[] distances =
        usable.stream().mapToInt(nic -> pci.distance(gpu.slot(), nic.slot())).toArray();
    int least = IntStream.of(distances).min().orElseThrow();
    return IntStream.range(0, distances.length).filter(nic -> distances[nic] == least).toArray();
  }

  /** Does {@link Hardware#assignNics}. */
  List<List<Nic>> assign(int[] numaNodes) {
    int share = Math.clamp(usable.size() / numaNodes.length, 1, MOST_FOR_A_RANK);
    int[] users = new int[usable.size()];
    List<List<Nic>> assigned = new ArrayList<>();
    for (int numaNode : numaNodes) {
      List<Nic> near = usable.stream().filter(nic -> nic.slot().numaNode() == numaNode).toList();
      List<Nic> own =
          (near.isEmpty() || numaNode < 0 ? usable : near)
              .stream()
                  .filter(nic -> nic.link() != LinkClass.ETHERNET)
                  .sorted(Comparator.comparingInt(nic -> users[usable.indexOf(nic)]))
                  .limit(share)
                  .toList();
      own.forEach(nic -> users[usable.indexOf(nic)]++);
      assigned.add(own);
    }
    return assigned;
  }

  List<Nic> usable() {
    return usable;
  }

  Optional<Nic> nearest(Gpu gpu) {
    return usable.isEmpty() ? Optional.empty() : Optional.of(usable.get(nearestByGpu[gpu.index()]));
  }

  Level level() {
    if (usable.isEmpty()) {
      return Level.of(LinkClass.ETHERNET);
    }
    LinkClass link = usable.getFirst().link();
    double speed = 0;
    for (Nic nic : usable) {
      link = link.orSlower(nic.link());
      speed = PciTree.slowerKnown(speed, nic.bytesPerSecond());
    }
    return new Level(link, speed, false, usable.size());
  }

  /** Returns the working NICs of the best grade that has any. */
  private static List<Nic> bestGrade(List<Nic> nics) {
    List<Nic> best = new ArrayList<>();
    for (Nic nic : nics) {
      int lead = best.isEmpty() ? 0 : grade(nic) - grade(best.getFirst());
      if (!nic.down() && lead >= 0) {
        if (lead > 0) {
          best.clear();
        }
        best.add(nic);
      }
    }
    return best;
  }

  /** RDMA beats plain Ethernet, which beats bridges and tunnels, whose speeds are made up. */
  private static int grade(Nic nic) {
    if (nic.link() != LinkClass.ETHERNET) {
      return 2;
    }
    return nic.slot().busId().isEmpty() ? 0 : 1;
  }

  private static List<Nic> fastOnes(List<Nic> nics) {
    double fastest = 0;
    for (Nic nic : nics) {
      fastest = Math.max(fastest, nic.bytesPerSecond());
    }
    List<Nic> fast = new ArrayList<>();
    for (Nic nic : nics) {
      if (nic.bytesPerSecond() == 0 || nic.bytesPerSecond() * OUTCLASSED > fastest) {
        fast.add(nic);
      }
    }
    return fast;
  }
}
