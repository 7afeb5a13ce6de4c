package io.jccl.cli.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Copies one output stream of a rank to the launcher's. Text is held as Latin-1, which keeps every
 * byte as it is.
 */
final class Relay {
  /** The JVM prints this before main, and has no option not to. */
  private static final String NOTICE = "WARNING: Using incubator modules: jdk.incubator.vector\n";

  private static final int LONGEST_LINE = 1 << 16;
  private static final Duration LAST_OUTPUT_WAIT = Duration.ofSeconds(2);

  private final InputStream from;
  private final PrintStream to;
  private final String tag;
  private final Thread thread = Thread.ofPlatform().daemon().name("relay").unstarted(this::copy);
  private final StringBuilder held = new StringBuilder();
  private boolean noticeDue = true;
  private boolean atLineStart = true;

  /** Counts entries to reads and exits from them, so it is odd during one. */
  private final AtomicLong phase = new AtomicLong();

  private Relay(InputStream from, PrintStream to, String tag) {
    this.from = from;
    this.to = to;
    this.tag = tag;
  }

  /** Starts copying. With a tag, output goes out in whole lines that begin with it. */
  static Relay start(InputStream from, PrintStream to, String tag) {
    var relay = new Relay(from, to, tag);
    relay.thread.start();
    return relay;
  }

  /** Waits for the last output of a rank that has ended, but not for a child it left running. */
  void finish() throws InterruptedException {
    long before;
    do {
      before = phase.get();
    } while (!thread.join(LAST_OUTPUT_WAIT) && (before % 2 == 0 || phase.get() != before));
  }

  private int read(byte[] bytes) throws IOException {
    phase.incrementAndGet();
    int count = from.read(bytes);
    phase.incrementAndGet();
    return count;
  }

  private void copy() {
    byte[] bytes = new byte[8192];
    try (from) {
      for (int count; (count = read(bytes)) >= 0; ) {
        for (int start = 0, end = 1; end <= count; end++) {
          if (end == count || bytes[end - 1] == '\n') {
            accept(new String(bytes, start, end - start, ISO_8859_1));
            start = end;
          }
        }
      }
    } catch (IOException broken) {
      to.println("jccl: lost some of a rank's output: " + broken.getMessage());
    }
    if (!held.isEmpty()) {
      release(tag.isEmpty() ? "" : "\n");
    }
  }

  /** Takes a line or a part of one. */
  private void accept(String piece) {
    held.append(piece);
    boolean whole = piece.endsWith("\n");
    if (mayBeTheNotice()) {
      if (whole) {
        noticeDue = false;
        held.setLength(0);
      }
    } else if (whole || tag.isEmpty() || held.length() >= LONGEST_LINE) {
      release("");
      atLineStart = whole;
    }
  }

  private boolean mayBeTheNotice() {
    return noticeDue
        && atLineStart
        && held.length() <= NOTICE.length()
        && NOTICE.startsWith(held.toString());
  }

  private void release(String ending) {
    to.writeBytes(((atLineStart ? tag : "") + held + ending).getBytes(ISO_8859_1));
    to.flush();
    held.setLength(0);
  }
}
