package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Report;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The clock on one wait: when to inquire, to warn and to give up. */
final class Stall {
  /** In place of a call's number: the wait is for a message or a window. */
  static final long NO_CALL = 0;

  /** Likewise: it is in a replay, which the other ranks' journals say nothing of. */
  static final long REPLAY = -1;

  private static final long MILLISECOND = 1_000_000;
  private static final long FIRST_INQUIRY = 250 * MILLISECOND;
  private static final long BETWEEN_INQUIRIES = 1000 * MILLISECOND;
  private static final long WARNING = 10_000 * MILLISECOND;

  /** How long, past the deadline, a report is waited for. */
  private static final long GRACE = 800 * MILLISECOND;

  private final long call;
  private final Object where;
  private final long start;
  private long waited;
  private long timeout = Long.MAX_VALUE;
  private long nextInquiry = FIRST_INQUIRY;
  private long reportedAt;
  private @Nullable Report report;
  private boolean warned;

  /**
   * Starts the clock.
   *
   * @param where its text follows "waiting 10 s", as "in call #3" does
   */
  Stall(long call, Object where, long now) {
    this.call = call;
    this.where = where;
    this.start = now;
  }

  Object where() {
    return where;
  }

  long start() {
    return start;
  }

  void advance(long now, long timeoutNanos) {
    waited = now - start;
    timeout = timeoutNanos;
  }

  /** Returns true each time that the other ranks should be asked what they are doing. */
  boolean takeInquiry() {
    long due = Math.min(nextInquiry, timeout);
    if (call == NO_CALL) {
      // Only in a collective call can an early inquiry find something: a mismatch.
      due = warned ? timeout : warningTime();
    }
    if (waited < due) {
      return false;
    }
    nextInquiry = waited + BETWEEN_INQUIRIES;
    return true;
  }

  void receive(Report latest) {
    report = latest;
    reportedAt = waited;
  }

  /** Returns, once, a warning about ranks that have not come. */
  Optional<String> takeWarning() {
    boolean informed = call <= NO_CALL ? reportedAt >= warningTime() : !culprits().isEmpty();
    if (warned || waited < warningTime() || !informed) {
      return Optional.empty();
    }
    warned = true;
    return Optional.of("has waited %s s %s: %s.".formatted(seconds(waited), where, diagnosis()));
  }

  /** Returns why the time is up, if it is. */
  Optional<String> expiry() {
    if (waited < timeout || (reportedAt < timeout && waited - timeout < GRACE)) {
      return Optional.empty();
    }
    return Optional.of(
        "timed out after waiting %s s %s: %s.".formatted(seconds(timeout), where, diagnosis()));
  }

  static String seconds(long nanos) {
    return BigDecimal.valueOf(nanos / MILLISECOND, 3).stripTrailingZeros().toPlainString();
  }

  private long warningTime() {
    return Math.min(WARNING, timeout / 2);
  }

  private String diagnosis() {
    if (report == null || waited - reportedAt > 2 * BETWEEN_INQUIRIES) {
      return "the other ranks do not answer";
    }
    List<String> clauses = culprits();
    if (clauses.isEmpty() && call > NO_CALL) {
      return "all ranks have entered that call, so the network is slow or drops traffic";
    }
    clauses.add(report.activities());
    return String.join("; ", clauses);
  }

  private List<String> culprits() {
    List<String> clauses = new ArrayList<>();
    if (report != null && report.slowest() < call) {
      clauses.add(report.laggards());
    }
    if (report != null && !report.silent().isEmpty()) {
      clauses.add(report.silent());
    }
    return clauses;
  }
}
