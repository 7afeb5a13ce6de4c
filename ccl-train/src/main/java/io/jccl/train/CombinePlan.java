package io.jccl.train;

import java.util.Arrays;
import java.util.stream.IntStream;

/** One rank's part in taking each row straight back to its slot, or a slot's number to its row. */
final class CombinePlan {
  /** From the experts' ranks to the tokens'. What arrives is in the order of {@link Slots}. */
  final Hop hop;

  final Moves rowsToHop;
  final Moves hopToSlots;
  final Moves slotsToHop;
  final Moves hopToRows;
  final NodeCombinePlan onHost;

  CombinePlan(Placement placement, RowCounts rowCounts, Slots slots, int rank) {
    int ranks = placement.ranks();
    onHost = new NodeCombinePlan(placement, rowCounts, slots, rank);
    hop =
        new Hop(
            IntStream.range(0, ranks).map(source -> rowCounts.between(source, rank)).toArray(),
            IntStream.range(0, ranks).map(other -> rowCounts.between(rank, other)).toArray());
    int[] rows =
        IntStream.range(0, ranks)
            .flatMap(source -> Arrays.stream(rowCounts.rowsBetween(source, rank)))
            .toArray();
    rowsToHop = new Moves(rows, upTo(rows.length));
    hopToSlots = new Moves(slots.places(), upTo(slots.places().length));
    slotsToHop = new Moves(slots.lineUp(), upTo(slots.lineUp().length));
    int[] places = new int[rowCounts.layoutOf(rank).rows()];
    Arrays.fill(places, -1);
    IntStream.range(0, rows.length).forEach(place -> places[rows[place]] = place);
    hopToRows = new Moves(places, upTo(places.length));
  }

  private static int[] upTo(int end) {
    return IntStream.range(0, end).toArray();
  }
}
