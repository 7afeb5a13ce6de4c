package io.jccl.cli.report;

import io.jccl.cli.svg.Svg;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * Ranks over time. Each thin column of a rank's row shows which parts of that while it was late for
 * a call, and in one. So the picture's size does not depend on the number of calls.
 */
final class TracePicture {
  private static final int MOST_RANKS = 48;
  private static final int COLUMNS = 440;
  private static final int TICKS = 4;

  private static final double COLUMN = 2;
  private static final double LEFT = 170;
  private static final double TOP = 72;
  private static final double ROW = 28;
  private static final double BAR = 22;
  private static final double FONT = 12;

  private static final String ELSEWHERE = "#e8edf3";
  private static final String IN_CALL = "#60a5fa";
  private static final String LATE = "#dc2626";

  private final Svg svg = new Svg();
  private final Summary summary;
  private final Trace trace;
  private final long start;
  private final long nanos;

  /** The parts of each column. */
  private record Row(double[] late, double[] inCall) {}

  private TracePicture(Summary summary) {
    this.summary = summary;
    this.trace = summary.trace();
    this.start = summary.start();
    this.nanos = Math.max(1, summary.nanos());
  }

  static String of(Summary summary) {
    return new TracePicture(summary).draw();
  }

  private String draw() {
    List<Integer> ranks = summary.latestFirst().limit(MOST_RANKS).sorted().toList();
    Map<Integer, Row> rows = rowsOf(ranks);
    int straggler = summary.slowRank().orElse(-1);
    svg.text(16, 26, 14, summary.verdict()).bold();
    drawKey(ranks.size());
    rows.forEach((rank, row) -> drawRow(TOP + ROW * ranks.indexOf(rank), rank, row, straggler));
    double bottom = TOP + ROW * ranks.size();
    for (int tick = 0; tick <= TICKS; tick++) {
      double x = LEFT + COLUMN * COLUMNS * tick / TICKS;
      svg.line(x, bottom - 2, x, bottom + 4);
      String time = tick == 0 ? "0" : Units.time((double) nanos * tick / TICKS);
      svg.text(x, bottom + 18, FONT, time).centred().fill(Svg.MUTED);
    }
    return svg.document(LEFT + COLUMN * COLUMNS + 40, bottom + 32, "Ranks over time");
  }

  private Map<Integer, Row> rowsOf(List<Integer> ranks) {
    Map<Integer, Row> rows = new HashMap<>();
    ranks.forEach(rank -> rows.put(rank, new Row(new double[COLUMNS], new double[COLUMNS])));
    for (MatchedCall call : trace.calls()) {
      long middle = call.middleStart();
      for (Span span : call.spans()) {
        Row row = rows.get(span.rank());
        if (row != null) {
          cover(row.late, middle, span.start());
          cover(row.inCall, span.start(), span.end());
        }
      }
    }
    return rows;
  }

  private void cover(double[] columns, long from, long to) {
    double first = (double) (from - start) * COLUMNS / nanos;
    double last = (double) (to - start) * COLUMNS / nanos;
    for (int column = (int) Math.max(0, first); column < Math.min(last, COLUMNS); column++) {
      columns[column] += Math.max(0, Math.min(last, column + 1) - Math.max(first, column));
    }
  }

  private void drawKey(int shown) {
    double x = LEFT;
    for (var entry :
        List.of(
            Map.entry(LATE, "late: others are in the call"),
            Map.entry(IN_CALL, "in a call"),
            Map.entry(ELSEWHERE, "elsewhere"))) {
      svg.rect(x, 44, 12, 12).fill(entry.getKey());
      svg.text(x + 18, 54, FONT, entry.getValue()).fill(Svg.MUTED);
      x += 36 + Svg.widthOf(entry.getValue(), FONT);
    }
    if (shown < trace.size()) {
      svg.text(x, 54, FONT, "the " + shown + " latest of " + trace.size() + " ranks");
    }
  }

  private void drawRow(double y, int rank, Row row, int straggler) {
    String name = Svg.fit("rank " + trace.nameOf(rank), FONT, LEFT - 20);
    Svg.Shape label = svg.text(LEFT - 8, y + 15, FONT, name).rightAligned();
    if (rank == straggler) {
      label.bold().fill(LATE);
    }
    svg.rect(LEFT, y, COLUMN * COLUMNS, BAR).fill(ELSEWHERE);
    drawArea(y + BAR, -BAR, row.inCall, IN_CALL);
    drawArea(y, BAR, row.late, LATE);
  }

  private void drawArea(double base, double height, double[] parts, String colour) {
    DoubleStream.Builder points = DoubleStream.builder();
    double before = base;
    for (int edge = 0; edge <= COLUMNS; edge++) {
      double y = base + (edge == COLUMNS ? 0 : Math.rint(height * Math.min(1, parts[edge])));
      if (y != before) {
        double x = LEFT + COLUMN * edge;
        points.add(x).add(before).add(x).add(y);
        before = y;
      }
    }
    svg.line(points.build().toArray()).stroke("none", 0).fill(colour);
  }
}
