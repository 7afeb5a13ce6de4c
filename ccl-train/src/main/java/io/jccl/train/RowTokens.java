package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Communicator;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The token of each row that a source has on a destination. A rank knows this for the pairs of
 * which it is the source, the destination or the relay.
 */
final class RowTokens {
  private final Map<Pair, int[]> tokens = new HashMap<>();

  private record Pair(int source, int destination) {}

  private RowTokens() {}

  /** Collectively tells each rank what it has to know. */
  static RowTokens exchange(
      Communicator comm, Placement placement, RowCounts rowCounts, Slots slots) {
    int rank = comm.rank();
    var rowTokens = new RowTokens();
    for (int other = 0; other < comm.size(); other++) {
      rowTokens.tokens.put(new Pair(rank, other), slots.tokensFor(other));
    }
    long[] sendCounts = new long[comm.size()];
    long[] receiveCounts = new long[comm.size()];
    IntStream.Builder sent = IntStream.builder();
    for (int other = 0; other < comm.size(); other++) {
      for (int destination : toldOf(placement, rank, other)) {
        Arrays.stream(rowTokens.of(rank, destination)).forEach(sent);
        sendCounts[other] += rowCounts.between(rank, destination);
      }
      for (int destination : toldOf(placement, other, rank)) {
        receiveCounts[other] += rowCounts.between(other, destination);
      }
    }
    int[] received = new int[Math.toIntExact(Arrays.stream(receiveCounts).sum())];
    comm.allToAllV(
        Buffer.of(sent.build().toArray()), sendCounts, Buffer.of(received), receiveCounts);
    int at = 0;
    for (int source = 0; source < comm.size(); source++) {
      for (int destination : toldOf(placement, source, rank)) {
        int end = at + rowCounts.between(source, destination);
        rowTokens.tokens.put(new Pair(source, destination), Arrays.copyOfRange(received, at, end));
        at = end;
      }
    }
    return rowTokens;
  }

  int[] of(int source, int destination) {
    return Objects.requireNonNull(tokens.get(new Pair(source, destination)));
  }

  /** Returns the tokens that a source sends to any of some destinations, once each and rising. */
  int[] distinct(int source, int... destinations) {
    var set = new BitSet();
    for (int destination : destinations) {
      Arrays.stream(of(source, destination)).forEach(set::set);
    }
    return set.stream().toArray();
  }

  /** Returns the destinations whose token lists a source sends to a rank. */
  private static int[] toldOf(Placement placement, int source, int rank) {
    if (source == rank) {
      return new int[0];
    }
    return placement.holder(source, rank) == rank ? placement.neighbours(rank) : new int[] {rank};
  }
}
