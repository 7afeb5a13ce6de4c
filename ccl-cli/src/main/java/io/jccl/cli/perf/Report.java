package io.jccl.cli.perf;

import java.io.PrintWriter;
import java.util.List;

/** Prints rows as they are measured, as a table whose other lines begin with #, or as CSV. */
public final class Report {
  private static final String CSV_HEADER =
      "size,count,type,redop,root,time_us,algbw,busbw,wrong,"
          + "inplace_time_us,inplace_algbw,inplace_busbw,inplace_wrong,algorithm";
  private static final String COLUMNS = "%11s %11s %8s %5s %4s  %11s %7s %7s %6s  %11s %7s %7s %6s";

  private final PrintWriter out;
  private final boolean csv;
  private final String columns;

  private Report(PrintWriter out, boolean csv, String columns) {
    this.columns = columns;
    this.out = out;
    this.csv = csv;
  }

  /** Returns a table with the columns of nccl-tests and, if asked, one for the algorithm. */
  public static Report table(PrintWriter out, boolean hasAlgorithm) {
    return new Report(out, false, hasAlgorithm ? COLUMNS + "  %s" : COLUMNS);
  }

  /** Returns a report of one header line and the rows. */
  public static Report csv(PrintWriter out) {
    return new Report(out, true, "");
  }

  void begin(Sweep sweep, int ranks, int nodes) {
    if (csv) {
      print(CSV_HEADER);
      return;
    }
    print(
        "# %s, ranks: %s, nodes: %s, buffers: %s\n#"
            .formatted(sweep.operation(), ranks, nodes, sweep.place()));
    print("#" + " ".repeat(56) + "out-of-place" + " ".repeat(26) + "in-place");
    heading("size,count,type,redop,root" + ",time,algbw,busbw,#wrong".repeat(2) + ",algorithm");
    heading("(B),(elements),,," + ",(us),(GB/s),(GB/s),".repeat(2) + ",");
  }

  void add(Row row) {
    List<String> cells = row.cells();
    print(csv ? String.join(",", cells) : " " + columns.formatted(cells.toArray()));
  }

  void end(List<Row> rows, boolean checked) {
    if (!csv) {
      long wrong = rows.stream().mapToLong(Row::wrong).sum();
      double mean = rows.stream().mapToDouble(Row::meanBusBandwidth).average().orElse(0);
      String verdict = wrong + (wrong == 0 ? " OK" : " FAILED");
      print("# Out of bounds values : " + (checked ? verdict : "not checked"));
      print("# Avg bus bandwidth    : " + Row.decimal(mean));
    }
  }

  private void heading(String cells) {
    print("#" + columns.formatted((Object[]) cells.split(",", -1)).stripTrailing());
  }

  private void print(String line) {
    out.println(line);
    out.flush();
  }
}
