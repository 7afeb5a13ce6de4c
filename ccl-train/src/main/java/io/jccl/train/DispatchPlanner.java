package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Communicator;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one rank's part in a dispatch. A token goes once to a relay on each other node that wants
 * it, then once to each rank within a node, and only there is it copied to each of its rows.
 */
final class DispatchPlanner {
  private final Placement placement;
  private final RowCounts rowCounts;
  private final RowTokens rowTokens;
  private final int rank;

  private final Hop far;
  private final Hop near;
  private final Moves.Builder tokensToFar = new Moves.Builder();
  private final Moves.Builder tokensToNear = new Moves.Builder();
  private final Moves.Builder relayedToNear = new Moves.Builder();
  private final Moves.Builder tokensToRows = new Moves.Builder();
  private final Moves.Builder relayedToRows = new Moves.Builder();
  private final List<Delivery> deliveries = new ArrayList<>();

  /** By source, the tokens that this rank relays, and the first one's row among all it relays. */
  private final int[][] relayed;

  private final int[] firstRelayed;

  /**
   * The result.
   *
   * @param far the hop between nodes; null if there is one node
   * @param near the hop within nodes; null if each has one rank
   */
  record Plan(
      @Nullable Hop far,
      @Nullable Hop near,
      Moves tokensToFar,
      Moves tokensToNear,
      Moves relayedToNear,
      Moves tokensToRows,
      Moves relayedToRows,
      List<Delivery> deliveries) {}

  /**
   * The tokens that one neighbour has for this rank.
   *
   * @param first their first row among all that the neighbour sends in the near hop
   */
  record Delivery(int holder, int first, int tokens, Moves toRows) {}

  DispatchPlanner(Placement placement, RowCounts rowCounts, RowTokens rowTokens, int rank) {
    this.placement = placement;
    this.rowCounts = rowCounts;
    this.rowTokens = rowTokens;
    this.rank = rank;
    this.far = new Hop(new int[placement.ranks()], new int[placement.ranks()]);
    this.near = new Hop(new int[placement.ranks()], new int[placement.ranks()]);
    this.relayed = new int[placement.ranks()][0];
    this.firstRelayed = new int[placement.ranks()];
  }

  /** Collectively makes the plan. */
  Plan plan(Communicator comm) {
    planFarHop();
    planForwarding();
    int[] firsts = new int[placement.ranks()];
    for (int other = 1; other < firsts.length; other++) {
      firsts[other] = firsts[other - 1] + near.sent()[other - 1];
    }
    comm.allToAll(Buffer.of(firsts), Buffer.of(firsts));
    planRows(firsts);
    return new Plan(
        placement.hasSeveralNodes() ? far : null,
        placement.hasSharedNodes() ? near : null,
        tokensToFar.build(),
        tokensToNear.build(),
        relayedToNear.build(),
        tokensToRows.build(),
        relayedToRows.build(),
        List.copyOf(deliveries));
  }

  private void planFarHop() {
    int sent = 0;
    int received = 0;
    for (int other = 0; other < placement.ranks(); other++) {
      if (other != rank && placement.holder(rank, other) == other) {
        for (int token : rowTokens.distinct(rank, placement.neighbours(other))) {
          tokensToFar.add(token, sent++);
          far.sent()[other]++;
        }
      }
      if (other != rank && placement.holder(other, rank) == rank) {
        relayed[other] = rowTokens.distinct(other, placement.neighbours(rank));
        firstRelayed[other] = received;
        far.received()[other] = relayed[other].length;
        received += relayed[other].length;
      }
    }
  }

  private void planForwarding() {
    int sent = 0;
    for (int destination : placement.neighbours(rank)) {
      for (int source : destination == rank ? new int[0] : sourcesHeldBy(rank)) {
        for (int token : rowTokens.distinct(source, destination)) {
          (source == rank ? tokensToNear : relayedToNear).add(heldRow(source, token), sent++);
          near.sent()[destination]++;
        }
      }
    }
  }

  private void planRows(int[] firsts) {
    for (int holder : placement.neighbours(rank)) {
      var nearToRows = new Moves.Builder();
      int received = 0;
      for (int source : sourcesHeldBy(holder)) {
        int[] tokens = rowTokens.of(source, rank);
        int[] rows = rowCounts.rowsBetween(source, rank);
        int[] arriving = holder == rank ? new int[0] : rowTokens.distinct(source, rank);
        for (int i = 0; i < rows.length; i++) {
          if (holder == rank) {
            (source == rank ? tokensToRows : relayedToRows)
                .add(heldRow(source, tokens[i]), rows[i]);
          } else {
            nearToRows.add(received + Arrays.binarySearch(arriving, tokens[i]), rows[i]);
          }
        }
        received += arriving.length;
      }
      near.received()[holder] = received;
      deliveries.add(new Delivery(holder, firsts[holder], received, nearToRows.build()));
    }
    Arrays.stream(rowCounts.paddingOf(rank)).forEach(row -> tokensToRows.add(-1, row));
  }

  private int[] sourcesHeldBy(int holder) {
    return IntStream.range(0, placement.ranks())
        .filter(source -> placement.holder(source, holder) == holder)
        .toArray();
  }

  /** Returns where this rank has a token: among its own, or among those that it relays. */
  private int heldRow(int source, int token) {
    return source == rank
        ? token
        : firstRelayed[source] + Arrays.binarySearch(relayed[source], token);
  }
}
