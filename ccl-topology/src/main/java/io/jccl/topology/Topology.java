package io.jccl.topology;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A job's ranks, grouped into nodes and pods, and the links at each level. It is a pure function of
 * the sites, so all ranks agree on it. Immutable.
 */
public final class Topology {
  private final int[] nodeOf;
  private final int[][][] ranks;
  private final Level inside;
  private final Level network;
  private final double ranksPerCore;

  private Topology(List<Site> sites, boolean imagined) {
    if (sites.isEmpty()) {
      throw new IllegalArgumentException("A topology needs at least one rank.");
    }
    nodeOf = numberNodes(sites);
    int[][] nodes = ringsOfNodes(sites, nodeOf);
    ranks = groupIntoPods(sites, nodes);
    inside = insideNodes(sites, nodes);
    network = withPortsInUse(betweenNodes(sites, imagined), sites, nodes);
    ranksPerCore = CoreSharing.ranksPerCore(sites);
  }

  /** Returns the topology of real ranks. Where their hardware differs, the slowest counts. */
  public static Topology of(List<Site> sitesByRank) {
    return new Topology(List.copyOf(sitesByRank), false);
  }

  /**
   * Returns the topology of an imagined job on machines that all have the given hardware. Ranks are
   * consecutive, and rank i of a node is on GPU i if there are GPUs.
   *
   * @param nodesPerPod 0 for one pod
   */
  public static Topology uniform(int[] nodeSizes, int nodesPerPod, Hardware hardware) {
    return new Topology(UniformSites.of(nodeSizes, nodesPerPod, hardware), true);
  }

  /** Returns the number of ranks. */
  public int size() {
    return nodeOf.length;
  }

  /** Returns a rank's node. Nodes are numbered from 0, in the order of their lowest ranks. */
  public int nodeOf(int rank) {
    return nodeOf[rank];
  }

  /**
   * Returns a fresh copy of the ranks, by pod and then by node. Pods and nodes come in the order of
   * their lowest ranks; a node's ranks, in the order that a ring should visit them, lowest first.
   */
  public int[][][] ranks() {
    int[][][] copy = new int[ranks.length][][];
    for (int pod = 0; pod < ranks.length; pod++) {
      copy[pod] = new int[ranks[pod].length][];
      for (int node = 0; node < copy[pod].length; node++) {
        copy[pod][node] = ranks[pod][node].clone();
      }
    }
    return copy;
  }

  /** Returns the links inside a node (0), between nodes (1) or between pods (2). */
  public Level level(int index) {
    return switch (index) {
      case 0 -> inside;
      case 1, 2 -> network; // Traffic between pods leaves by the same NICs.
      default -> throw new IllegalArgumentException("Levels are 0, 1 and 2, not " + index + ".");
    };
  }

  /** Returns how many ranks share a CPU on the most crowded host; at least 1. */
  public double ranksPerCore() {
    return ranksPerCore;
  }

  @Override
  public String toString() {
    return "the ranks %s by pod and node, with %s in a node and %s between nodes"
        .formatted(Arrays.deepToString(ranks), inside.link(), network.link());
  }

  private static int[] numberNodes(List<Site> sites) {
    Map<Integer, Integer> numbers = new HashMap<>();
    int[] nodeOf = new int[sites.size()];
    for (int rank = 0; rank < nodeOf.length; rank++) {
      int next = numbers.size();
      Integer known = numbers.putIfAbsent(sites.get(rank).node(), next);
      nodeOf[rank] = known == null ? next : known;
    }
    return nodeOf;
  }

  private static int[][] ringsOfNodes(List<Site> sites, int[] nodeOf) {
    int[] sizes = new int[nodeOf.length];
    int nodes = 0;
    for (int node : nodeOf) {
      sizes[node]++;
      nodes = Math.max(nodes, node + 1);
    }
    long[][] members = new long[nodes][];
    for (int node = 0; node < nodes; node++) {
      members[node] = new long[sizes[node]];
    }
    for (int rank = 0; rank < nodeOf.length; rank++) {
      int node = nodeOf[rank];
      members[node][--sizes[node]] = (long) sites.get(rank).ringPosition() << 32 | rank;
    }
    int[][] rings = new int[nodes][];
    for (int node = 0; node < nodes; node++) {
      rings[node] = ringOf(members[node]);
    }
    return rings;
  }

  /** Sorts pairs of position and rank, and turns the ring to start at its lowest rank. */
  private static int[] ringOf(long[] members) {
    Arrays.sort(members);
    int start = 0;
    for (int i = 1; i < members.length; i++) {
      start = (int) members[i] < (int) members[start] ? i : start;
    }
    int[] ring = new int[members.length];
    for (int i = 0; i < ring.length; i++) {
      ring[i] = (int) members[(start + i) % ring.length];
    }
    return ring;
  }

  /** A node is never split: it belongs to the pod that its lowest rank names. */
  private static int[][][] groupIntoPods(List<Site> sites, int[][] nodes) {
    Map<String, List<int[]>> pods = new LinkedHashMap<>();
    for (int[] node : nodes) {
      pods.computeIfAbsent(sites.get(node[0]).pod(), pod -> new ArrayList<>()).add(node);
    }
    return pods.values().stream().map(pod -> pod.toArray(int[][]::new)).toArray(int[][][]::new);
  }

  private static Level insideNodes(List<Site> sites, int[][] nodes) {
    Level slowest = null;
    for (int[] node : nodes) {
      // A rank alone on its node uses no link of this level.
      for (int i = 0; node.length > 1 && i < node.length; i++) {
        Level hop = hop(sites.get(node[i]), sites.get(node[(i + 1) % node.length]));
        slowest = slowest == null ? hop : slowest.orSlower(hop);
      }
    }
    return slowest == null ? sites.getFirst().inside() : slowest;
  }

  private static Level hop(Site from, Site to) {
    boolean onHost = from.gpu() < 0 || to.gpu() < 0;
    return onHost && from.numaNode() != to.numaNode()
        ? from.inside().orSlower(Level.of(LinkClass.CROSS_NUMA))
        : from.inside();
  }

  private static Level withPortsInUse(Level all, List<Site> sites, int[][] nodes) {
    int ports = all.ports();
    for (int[] node : nodes) {
      long used = 0;
      for (int rank : node) {
        used |= sites.get(rank).nics() == 0 ? -1 : sites.get(rank).nics();
      }
      ports = Math.min(ports, Long.bitCount(used));
    }
    return new Level(all.link(), all.bytesPerSecond(), all.linkPerPair(), ports);
  }

  private static Level betweenNodes(List<Site> sites, boolean imagined) {
    Site first = sites.getFirst();
    Level slowest = first.network();
    boolean oneHost = !imagined;
    boolean oneNamespace = true;
    for (Site site : sites) {
      slowest = slowest.orSlower(site.network());
      oneHost &= site.host() == first.host();
      oneNamespace &= site.networkNamespace() == first.networkNamespace();
    }
    // Containers of one host are joined by virtual Ethernet, of which its NICs say nothing.
    return oneHost ? Level.of(oneNamespace ? LinkClass.LOOPBACK : LinkClass.ETHERNET) : slowest;
  }
}
