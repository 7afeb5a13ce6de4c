package io.jccl.runtime.control;

import static java.util.stream.Collectors.joining;

import io.jccl.runtime.control.LaunchLog.Replay;
import io.jccl.runtime.control.Notice.Report;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Times all that one rank waits for. Only {@link #watch} is for any thread. */
final class Clocks {
  private static final int MOST_WAITS_NAMED = 4;

  private final Journal journal;
  private final Alarms alarms;
  private final Set<Vigil> vigils = ConcurrentHashMap.newKeySet();
  private final Map<Vigil, Stall> stalls = new HashMap<>();
  private @Nullable Stall ofCall;
  private @Nullable Stall ofReplay;
  private long blocksBeforeReplay;

  /** What a clock sets off. */
  interface Alarms {
    void inquire(long call);

    void warn(String warning);

    void timeOut(String reason);
  }

  /** A wait outside a collective call. Two for the same thing are still two. */
  private static final class Vigil {
    final Object subject;
    final Timeout timeout;

    Vigil(Object subject, Timeout timeout) {
      this.subject = subject;
      this.timeout = timeout;
    }

    @Override
    public String toString() {
      return "in " + subject;
    }
  }

  Clocks(Journal journal, Alarms alarms) {
    this.journal = journal;
    this.alarms = alarms;
  }

  /** Starts a clock, and returns what stops it. */
  Runnable watch(Object subject, Timeout timeout) {
    var vigil = new Vigil(subject, timeout);
    vigils.add(vigil);
    return () -> vigils.remove(vigil);
  }

  /** Advances the clock on a collective call, or on the close that follows it. */
  void tickCall(long now, long call, boolean closing, long timeoutNanos) {
    String where = (closing ? "to close after call #" : "in call #") + call;
    if (ofCall == null || !ofCall.where().equals(where)) {
      ofCall = new Stall(call, where, now);
    }
    tick(ofCall, now, call, timeoutNanos);
  }

  void stopCall() {
    ofCall = null;
  }

  /** Advances the clock on a replay, which starts anew whenever a thread block has ended. */
  void tickReplay(long now, @Nullable Replay replay, long endedBlocks) {
    if (replay == null || endedBlocks != blocksBeforeReplay) {
      ofReplay = null;
      blocksBeforeReplay = endedBlocks;
    }
    if (replay != null) {
      if (ofReplay == null) {
        ofReplay = new Stall(Stall.REPLAY, "in a replay of call #" + replay.call(), now);
      }
      tick(ofReplay, now, journal.entered(), replay.timeoutNanos());
    }
  }

  void tickVigils(long now) {
    stalls.keySet().retainAll(vigils);
    for (Vigil vigil : vigils) {
      if (vigil.timeout.warns()) {
        Stall stall = stalls.computeIfAbsent(vigil, _ -> new Stall(Stall.NO_CALL, vigil, now));
        tick(stall, now, journal.entered(), vigil.timeout.nanos());
      }
    }
  }

  void receive(Report report) {
    Stream.concat(Stream.of(ofCall, ofReplay).flatMap(Stream::ofNullable), stalls.values().stream())
        .forEach(stall -> stall.receive(report));
  }

  /** Returns words that follow "rank 3 is". */
  String activity(boolean closing) {
    Stream<String> waits =
        Stream.concat(Stream.ofNullable(ofReplay).map(Stall::where), vigils.stream())
            .map(Object::toString)
            .distinct()
            .sorted();
    String text =
        Stream.concat(journal.running().stream(), waits)
            .limit(MOST_WAITS_NAMED)
            .collect(joining(", and "));
    return text.isEmpty() ? (closing ? "closing" : "in no call") : text;
  }

  private void tick(Stall stall, long now, long call, long timeoutNanos) {
    stall.advance(now, timeoutNanos);
    if (stall.takeInquiry()) {
      alarms.inquire(call);
    }
    stall.takeWarning().ifPresent(alarms::warn);
    stall.expiry().ifPresent(alarms::timeOut);
  }
}
