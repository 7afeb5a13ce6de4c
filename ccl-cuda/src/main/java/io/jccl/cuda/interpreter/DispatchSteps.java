package io.jccl.cuda.interpreter;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One rank's steps in a round of dispatch.cuh. A source's tokens go to its neighbours, and to one
 * relay on each other node, which passes them on to its own.
 *
 * <p>All ranks deal first with everyone's own tokens, then with the first source that each relays,
 * and so on; and each time they send before they receive. So a step waits only for earlier ones.
 */
final class DispatchSteps {
  private final int[] nodeOf;
  private final int[][] nodes;
  private final int rank;

  DispatchSteps(int[] nodeOf, int rank) {
    this.nodeOf = nodeOf;
    this.rank = rank;
    this.nodes =
        IntStream.rangeClosed(0, Arrays.stream(nodeOf).max().orElseThrow())
            .mapToObj(node -> ranks().filter(other -> nodeOf[other] == node).toArray())
            .toArray(int[][]::new);
  }

  int[] words() {
    int[] node = nodes[nodeOf[rank]];
    List<int[]> held = Arrays.stream(node).mapToObj(this::sourcesHeldBy).toList();
    int own = Arrays.binarySearch(node, rank);
    IntStream.Builder words = IntStream.builder();
    int turns = held.stream().mapToInt(sources -> sources.length).max().orElseThrow();
    for (int turn = 0; turn < turns; turn++) {
      for (int i = 0; i < node.length; i++) {
        int holder = (own + i) % node.length;
        if (turn < held.get(holder).length) {
          int source = held.get(holder)[turn];
          int[] onward = i == 0 ? onward(source) : new int[0];
          words.add(source).add(i == 0 ? source : node[holder]).add(onward.length);
          Arrays.stream(onward).forEach(words);
        }
      }
    }
    return words.build().toArray();
  }

  private int[] sourcesHeldBy(int holder) {
    return IntStream.concat(IntStream.of(holder), ranks().filter(source -> relays(holder, source)))
        .toArray();
  }

  private int[] onward(int source) {
    return ranks()
        .filter(
            other ->
                nodeOf[other] == nodeOf[rank]
                    ? other != rank
                    : source == rank && relays(other, source))
        .toArray();
  }

  private boolean relays(int holder, int source) {
    int[] node = nodes[nodeOf[holder]];
    return nodeOf[source] != nodeOf[holder] && node[source % node.length] == holder;
  }

  private IntStream ranks() {
    return IntStream.range(0, nodeOf.length);
  }
}
