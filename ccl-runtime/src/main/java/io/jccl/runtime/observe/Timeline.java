package io.jccl.runtime.observe;

import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's spans on one communicator, for {@code JCCL_TRACE_FILE}. They wait here for the control
 * thread, which takes them to the job's rank 0. Safe for many threads.
 */
public final class Timeline {
  /** That of every communicator, where there is no file. */
  public static final Timeline OFF = new Timeline(new Place(0, "", 0, 0), -1);

  /** Spans beyond these, between two ticks, are counted and dropped. */
  private static final int MOST_PENDING = 20_000;

  private final Place place;
  private final long firstTrack;
  private final BlockingQueue<Span> pending = new LinkedBlockingQueue<>(MOST_PENDING);
  private final AtomicLong dropped = new AtomicLong();
  private final long nanosToEpoch = epochNanos() - System.nanoTime();
  private @Nullable String labelled;

  /** Takes track 0 for calls, and 1 for other waits. */
  private record Span(int track, Object name, String details, long start, long end) {}

  /**
   * Whose spans these are.
   *
   * @param communicator its id, which is the same on all its ranks
   */
  public record Place(int jobRank, String host, long communicator, int ranks) {}

  /** Takes how many communicators the rank has made before. */
  public Timeline(Place place, long index) {
    this.place = place;
    this.firstTrack = 2 * index + 2;
  }

  public boolean isOn() {
    return firstTrack > 0;
  }

  /** Notes a collective call that has just ended. The details are JSON members. */
  void addCall(Object name, String details, long start) {
    add(new Span(0, name, details, start, System.nanoTime()));
  }

  /** Starts the span of a wait, and returns what ends it and does something else. */
  public Runnable spanUntil(Object wait, Runnable also) {
    long start = System.nanoTime();
    return () -> {
      add(new Span(1, wait, "", start, System.nanoTime()));
      also.run();
    };
  }

  /** Hands over the spans so far, as text for {@link TraceFile#write}. */
  public synchronized void drain(String communicator, Consumer<String> taker) {
    var text = new StringBuilder();
    if (!communicator.equals(labelled)) {
      labelled = communicator;
      String members = ",\"communicator\":" + place.communicator + ",\"ranks\":" + place.ranks;
      text.append(
              label("process_name", 0, "rank " + place.jobRank, ",\"host\":" + quote(place.host)))
          .append(label("thread_name", 0, communicator, members))
          .append(label("thread_name", 1, communicator + " waits", ""));
    }
    for (int left = pending.size(); left > 0; left--) {
      text.append(format(pending.remove()));
    }
    long lost = dropped.getAndSet(0);
    if (lost > 0) {
      long now = System.nanoTime();
      text.append(format(new Span(1, lost + " spans were dropped", "", now, now)));
    }
    if (!text.isEmpty()) {
      taker.accept(text.toString());
    }
  }

  private void add(Span span) {
    if (!pending.offer(span)) {
      dropped.incrementAndGet();
    }
  }

  private String format(Span span) {
    return event("X", span.name, span.track, span.details)
        + ",\"ts\":"
        + micros(span.start + nanosToEpoch)
        + ",\"dur\":"
        + micros(span.end - span.start)
        + "}";
  }

  private String label(String kind, int track, String name, String more) {
    return event("M", kind, track, "\"name\":" + quote(name) + more) + "}";
  }

  private static String quote(String text) {
    return '"' + text.replaceAll("[\"\\\\]", "\\\\$0") + '"';
  }

  /** Names of events are JCCL's own words, and need no escaping. */
  private String event(String phase, Object name, int track, String arguments) {
    return ",\n{\"ph\":\""
        + phase
        + "\",\"name\":\""
        + name
        + "\",\"pid\":"
        + place.jobRank
        + ",\"tid\":"
        + (firstTrack + track)
        + ",\"args\":{"
        + arguments
        + "}";
  }

  private static String micros(long nanos) {
    return nanos / 1000 + String.format(Locale.ROOT, ".%03d", nanos % 1000);
  }

  private static long epochNanos() {
    Instant now = Instant.now();
    return now.getEpochSecond() * 1_000_000_000 + now.getNano();
  }
}
