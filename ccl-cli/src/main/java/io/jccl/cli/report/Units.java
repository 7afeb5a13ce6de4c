package io.jccl.cli.report;

import java.util.Locale;

/** Numbers for reading, with about three digits. */
final class Units {
  private Units() {}

  static String time(double nanos) {
    if (nanos >= 1e9) {
      return digits(nanos / 1e9) + " s";
    }
    return nanos >= 1e6 ? digits(nanos / 1e6) + " ms" : digits(nanos / 1e3) + " us";
  }

  static String size(double bytes) {
    int power = 0;
    while (power < 3 && bytes >= 1L << (10 * (power + 1))) {
      power++;
    }
    return power == 0
        ? Math.round(bytes) + " B"
        : digits(bytes / (1L << (10 * power))) + " " + "KMG".charAt(power - 1) + "iB";
  }

  static String percent(double part, double whole) {
    return Math.round(100 * part / whole) + "%";
  }

  static String digits(double value) {
    return String.format(
        Locale.ROOT,
        value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : value >= 0.1 || value == 0 ? "%.2f" : "%.4f",
        value);
  }
}
