package io.jccl.cli.explain;

import io.jccl.algorithms.schedule.Blocks;
import io.jccl.topology.Hardware;
import io.jccl.topology.Topology;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The machines of an imagined job.
 *
 * @param nodeSizes the ranks on each node
 * @param nodesPerPod 0 for one pod
 */
record Cluster(List<Integer> nodeSizes, int nodesPerPod, Hardware hardware) {
  /** Reads the options; with none for the ranks of a node, each GPU has one. */
  static Cluster of(String nodes, @Nullable Integer perNode, int nodesPerPod, Hardware hardware) {
    List<String> words = List.of(nodes.split(",", -1));
    if (!words.stream().allMatch(word -> word.matches("[1-9]\\d{0,8}"))) {
      throw new IllegalArgumentException(
          "--nodes takes a number of nodes, such as 2, or their sizes, such as 3,2; not '%s'."
              .formatted(nodes));
    }
    if (perNode != null && (perNode < 1 || words.size() > 1)) {
      throw new IllegalArgumentException(
          perNode < 1
              ? "--per-node must be at least 1, not " + perNode + "."
              : "Give --per-node or the size of each node in --nodes, not both.");
    }
    if (nodesPerPod < 0) {
      throw new IllegalArgumentException("--per-pod cannot be " + nodesPerPod + ".");
    }
    List<Integer> numbers = words.stream().map(Integer::valueOf).toList();
    int each = perNode != null ? perNode : Math.max(1, hardware.gpus().size());
    boolean listed = numbers.size() > 1;
    long ranks =
        listed ? numbers.stream().mapToLong(n -> n).sum() : (long) numbers.getFirst() * each;
    if (ranks > Blocks.MAX_RANKS) {
      throw new IllegalArgumentException(
          "A communicator has at most %s ranks, not %s.".formatted(Blocks.MAX_RANKS, ranks));
    }
    return new Cluster(
        listed ? numbers : Collections.nCopies(numbers.getFirst(), each), nodesPerPod, hardware);
  }

  Cluster firstNodes(int count) {
    return new Cluster(nodeSizes.subList(0, count), nodesPerPod, hardware);
  }

  Topology topology() {
    return Topology.uniform(nodeSizes.stream().mapToInt(n -> n).toArray(), nodesPerPod, hardware);
  }

  /** Returns the nodes and their links in a few words. */
  String describe() {
    int least = Collections.min(nodeSizes);
    int most = Collections.max(nodeSizes);
    Topology twoNodes = Topology.uniform(new int[] {most, most}, 0, hardware);
    String ranks =
        most == 1
            ? "1 rank"
            : (least == most ? "" : least + " to ")
                + most
                + " ranks on "
                + twoNodes.level(0).link().label();
    if (nodeSizes.size() == 1) {
      return "One node of " + ranks;
    }
    String pods = nodesPerPod > 0 ? ", in pods of " + nodesPerPod : "";
    return "Nodes of " + ranks + ", joined by " + twoNodes.level(1).link().label() + pods;
  }
}
