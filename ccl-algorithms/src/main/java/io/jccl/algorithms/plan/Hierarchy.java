package io.jccl.algorithms.plan;

import io.jccl.algorithms.schedule.Blocks;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Ranks in nodes, and nodes in pods. A rank has one <i>digit</i> per level: its place in its node,
 * its node's place in its pod, and its pod's number.
 *
 * <p>Units of a level may differ in size. A level's <i>lanes</i> are the digits that all its units
 * have, so only ranks in a lane have counterparts to work with at the levels above.
 */
public final class Hierarchy {
  public static final int LEVELS = 3;

  private final int[][][] pods;
  private final int[][] nodes;
  private final int[] ringOrder;
  private final int[] nodeOf;
  private final int[][] digits;
  private final int[] widths = new int[LEVELS];
  private final int[] lanes = {Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE};
  private final List<Integer> levels;

  /** Takes over the ranks by pod and node, in the order in which a ring should visit them. */
  public Hierarchy(int[][][] pods) {
    this.pods = pods;
    this.nodes = Arrays.stream(pods).flatMap(Arrays::stream).toArray(int[][]::new);
    this.ringOrder = flatten(nodes);
    if (ringOrder.length > Blocks.MAX_RANKS) {
      throw new IllegalArgumentException(
          "A communicator has at most %s ranks, not %s."
              .formatted(Blocks.MAX_RANKS, ringOrder.length));
    }
    this.nodeOf = new int[size()];
    this.digits = new int[LEVELS][size()];
    countUnit(2, pods.length);
    for (int pod = 0, node = 0; pod < pods.length; pod++) {
      countUnit(1, pods[pod].length);
      for (int inPod = 0; inPod < pods[pod].length; inPod++, node++) {
        countUnit(0, nodes[node].length);
        for (int local = 0; local < nodes[node].length; local++) {
          int rank = nodes[node][local];
          nodeOf[rank] = node;
          digits[0][rank] = local;
          digits[1][rank] = inPod;
          digits[2][rank] = pod;
        }
      }
    }
    this.levels =
        size() == 1
            ? List.of(0)
            : IntStream.range(0, LEVELS).filter(level -> widths[level] > 1).boxed().toList();
  }

  /** Returns one pod of nodes with consecutive ranks. */
  public static Hierarchy ofNodes(int... sizes) {
    int[][] nodes = new int[sizes.length][];
    for (int node = 0, first = 0; node < sizes.length; first += sizes[node++]) {
      nodes[node] = IntStream.range(first, first + sizes[node]).toArray();
    }
    return new Hierarchy(new int[][][] {nodes});
  }

  public int size() {
    return ringOrder.length;
  }

  /** Returns the levels at which there is someone to talk to, lowest first; at least one. */
  public List<Integer> levels() {
    return levels;
  }

  /** Returns the size of a level's largest unit. */
  public int width(int level) {
    return widths[level];
  }

  /** Returns the size of a level's smallest unit. */
  public int lanes(int level) {
    return lanes[level];
  }

  public int nodeCount() {
    return nodes.length;
  }

  /** Returns the place of a rank's node in the ring of all nodes. */
  public int nodeOf(int rank) {
    return nodeOf[rank];
  }

  public int digit(int level, int rank) {
    return digits[level][rank];
  }

  /** Returns the lowest level whose unit holds both ranks. */
  public int levelBetween(int rank, int other) {
    if (nodeOf[rank] == nodeOf[other]) {
      return 0;
    }
    return digits[2][rank] == digits[2][other] ? 1 : 2;
  }

  int[] ringOrder() {
    return ringOrder;
  }

  /** Returns a node's ranks; the number wraps around. */
  int[] node(int node) {
    return nodes[Math.floorMod(node, nodes.length)];
  }

  /** Returns the ranks whose digits differ from this one's at the given level alone. */
  int[] counterparts(int level, int rank) {
    int local = digits[0][rank];
    return switch (level) {
      case 0 -> nodes[nodeOf[rank]];
      case 1 -> Arrays.stream(pods[digits[2][rank]]).mapToInt(node -> node[local]).toArray();
      default -> Arrays.stream(pods).mapToInt(pod -> pod[digits[1][rank]][local]).toArray();
    };
  }

  /** Returns the ranks of each part of a rank's unit: single ranks, nodes or pods. */
  int[][] partsOfUnit(int level, int rank) {
    return switch (level) {
      case 0 ->
          Arrays.stream(nodes[nodeOf[rank]]).mapToObj(r -> new int[] {r}).toArray(int[][]::new);
      case 1 -> pods[digits[2][rank]];
      default -> Arrays.stream(pods).map(Hierarchy::flatten).toArray(int[][]::new);
    };
  }

  /** Returns the lane that looks after a rank's blocks. */
  int laneOf(int level, int rank) {
    return digits[level][rank] % lanes[level];
  }

  /** Returns the rank that acts for this one at the top level: itself, if it is in the lanes. */
  int leaderOf(int rank) {
    return pods[digits[2][rank]][laneOf(1, rank)][laneOf(0, rank)];
  }

  private void countUnit(int level, int size) {
    widths[level] = Math.max(widths[level], size);
    lanes[level] = Math.min(lanes[level], size);
  }

  private static int[] flatten(int[][] nodes) {
    return Arrays.stream(nodes).flatMapToInt(Arrays::stream).toArray();
  }
}
