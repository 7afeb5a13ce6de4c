package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import java.util.Arrays;

/** How many rows each expert takes from each rank, and where they lie. The same on all ranks. */
final class RowCounts {
  private final Placement placement;
  private final int[][] kept;
  private final int[][] firstRow;
  private final int[] totals;
  private final int[] rowsOfRank;
  private long dropped;

  /**
   * One rank's rows.
   *
   * @param firstRows of each of its experts
   * @param counts of each of its experts, without the padding
   * @param dropped the slots that all ranks lost
   */
  record Layout(int[] experts, int[] firstRows, int[] counts, int rows, long dropped) {}

  /** Takes the rows that each rank, one after another, wants of each expert. */
  RowCounts(Placement placement, int[] wanted, int capacity, int rowMultiple) {
    this.placement = placement;
    this.kept = new int[placement.experts()][placement.ranks()];
    this.firstRow = new int[placement.experts()][placement.ranks()];
    this.totals = new int[placement.experts()];
    this.rowsOfRank = new int[placement.ranks()];
    for (int rank = 0; rank < placement.ranks(); rank++) {
      long row = 0;
      for (int expert : placement.expertsOf(rank)) {
        long total = admit(expert, row, wanted, capacity);
        row += Math.ceilDiv(total, rowMultiple) * rowMultiple;
        require(row < Integer.MAX_VALUE, "route: rank %s would get over 2^31 rows.", rank);
        totals[expert] = (int) total;
      }
      rowsOfRank[rank] = (int) row;
    }
  }

  int kept(int expert, int source) {
    return kept[expert][source];
  }

  /** Returns how many rows a source has on a destination. */
  int between(int source, int destination) {
    return Arrays.stream(placement.expertsOf(destination)).map(e -> kept[e][source]).sum();
  }

  /** Returns the numbers of those rows, which are in the order of expert, token and slot. */
  int[] rowsBetween(int source, int destination) {
    int[] rows = new int[between(source, destination)];
    int next = 0;
    for (int expert : placement.expertsOf(destination)) {
      for (int i = 0; i < kept[expert][source]; i++) {
        rows[next++] = firstRow[expert][source] + i;
      }
    }
    return rows;
  }

  Layout layoutOf(int rank) {
    int[] experts = placement.expertsOf(rank);
    return new Layout(
        experts,
        Arrays.stream(experts).map(expert -> firstRow[expert][0]).toArray(),
        Arrays.stream(experts).map(expert -> totals[expert]).toArray(),
        rowsOfRank[rank],
        dropped);
  }

  /** Returns the rows of zeros on a rank. */
  int[] paddingOf(int rank) {
    Layout layout = layoutOf(rank);
    int[] padding = new int[layout.rows - Arrays.stream(layout.counts).sum()];
    int next = 0;
    for (int i = 0; i < layout.experts.length; i++) {
      int end = i + 1 < layout.experts.length ? layout.firstRows[i + 1] : layout.rows;
      for (int row = layout.firstRows[i] + layout.counts[i]; row < end; row++) {
        padding[next++] = row;
      }
    }
    return padding;
  }

  private long admit(int expert, long start, int[] wanted, int capacity) {
    long total = 0;
    for (int source = 0; source < placement.ranks(); source++) {
      int asked = wanted[source * placement.experts() + expert];
      kept[expert][source] = (int) Math.min(asked, capacity - total);
      firstRow[expert][source] = (int) (start + total);
      total += kept[expert][source];
      dropped += asked - kept[expert][source];
    }
    return total;
  }
}
