package io.jccl.cli.launch;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Pretend nodes on one machine, each a run of consecutive ranks. */
public record Nodes(List<Integer> sizes) {
  /** Reads a number of nodes, such as 2, or the size of each, such as 3,2. */
  public static Nodes parse(String text, int ranks) {
    if (!text.matches("[1-9]\\d{0,5}(,[1-9]\\d{0,5})*")) {
      throw new IllegalArgumentException(
          "--nodes takes a number of nodes, such as 2, or their sizes, such as 3,2; not '%s'."
              .formatted(text));
    }
    List<Integer> numbers = Arrays.stream(text.split(",")).map(Integer::valueOf).toList();
    if (numbers.size() == 1) {
      return evenly(numbers.getFirst(), ranks);
    }
    long total = numbers.stream().mapToLong(size -> size).sum();
    if (total != ranks) {
      throw new IllegalArgumentException(
          "--nodes %s adds up to %s ranks, but the job has %s.".formatted(text, total, ranks));
    }
    return new Nodes(numbers);
  }

  private static Nodes evenly(int nodes, int ranks) {
    if (nodes > ranks) {
      throw new IllegalArgumentException(
          "--nodes %s needs at least %s ranks, but the job has %s.".formatted(nodes, nodes, ranks));
    }
    return new Nodes(
        IntStream.range(0, nodes).mapToObj(node -> Math.ceilDiv(ranks - node, nodes)).toList());
  }

  int nodeOf(int rank) {
    int node = 0;
    for (int end = sizes.getFirst(); rank >= end; end += sizes.get(node)) {
      node++;
    }
    return node;
  }
}
