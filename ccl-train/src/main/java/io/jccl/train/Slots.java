package io.jccl.train;

import java.util.Arrays;
import java.util.BitSet;

/**
 * One rank's slots, lined up: those that are kept, in the order of their experts' ranks, then of
 * expert, token and slot. Their rows come back in that order.
 */
final class Slots {
  private final int topK;
  private final int[] lineUp;
  private final int[] places;
  private final int[] firstOfRank;
  private final BitSet dropped = new BitSet();

  Slots(Placement placement, RowCounts rowCounts, int rank, int[] chosen, int topK) {
    this.topK = topK;
    this.firstOfRank = new int[placement.ranks() + 1];
    int[] next = new int[placement.experts()];
    int[] end = new int[placement.experts()];
    int length = 0;
    for (int destination = 0; destination < placement.ranks(); destination++) {
      for (int expert : placement.expertsOf(destination)) {
        next[expert] = length;
        length += rowCounts.kept(expert, rank);
        end[expert] = length;
      }
      firstOfRank[destination + 1] = length;
    }
    this.lineUp = new int[length];
    this.places = new int[chosen.length];
    Arrays.fill(places, -1);
    for (int slot = 0; slot < chosen.length; slot++) {
      int expert = chosen[slot];
      if (expert != Experts.NONE && next[expert] < end[expert]) {
        places[slot] = next[expert];
        lineUp[next[expert]++] = slot;
      } else if (expert != Experts.NONE) {
        dropped.set(slot);
      }
    }
  }

  int topK() {
    return topK;
  }

  int tokens() {
    return places.length / topK;
  }

  /** Returns the slot at each place in the line. */
  int[] lineUp() {
    return lineUp;
  }

  /** Returns each slot's place in the line, or -1. */
  int[] places() {
    return places;
  }

  /** Returns the token of each slot that goes to a rank. */
  int[] tokensFor(int destination) {
    return Arrays.stream(lineUp, firstOfRank[destination], firstOfRank[destination + 1])
        .map(slot -> slot / topK)
        .toArray();
  }

  boolean isDropped(int slot) {
    return dropped.get(slot);
  }
}
