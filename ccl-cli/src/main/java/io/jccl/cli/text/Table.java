package io.jccl.cli.text;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Columns that are as wide as their cells. */
public final class Table {
  private static final String RIGHT = ">";

  private final List<String> headings;
  private final List<List<String>> rows = new ArrayList<>();

  /** Takes the headings. One that begins with {@code >} aligns its column to the right. */
  public Table(String... headings) {
    this.headings = List.of(headings);
    rows.add(this.headings.stream().map(heading -> heading.replace(RIGHT, "")).toList());
  }

  public void add(Object... cells) {
    rows.add(Arrays.stream(cells).map(Object::toString).toList());
  }

  /** Prints so many rows at most, and says how many that leaves out. */
  public void print(PrintWriter out, int most) {
    int left = Math.max(0, rows.size() - 1 - most);
    List<List<String>> shown = rows.subList(0, rows.size() - left);
    var format = new StringBuilder();
    for (int i = 0; i < headings.size(); i++) {
      int column = i;
      int width = shown.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
      format.append(headings.get(i).startsWith(RIGHT) ? "%" : "%-").append(width).append("s  ");
    }
    shown.forEach(row -> out.println(format.toString().formatted(row.toArray()).stripTrailing()));
    if (left > 0) {
      out.println("and " + left + " more, which --all shows");
    }
  }
}
