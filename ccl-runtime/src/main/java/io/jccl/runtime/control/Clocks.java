package io.jccl.runtime.control;

import static java.util.stream.Collectors.joining;

import io.jccl.runtime.control.ControlMessage.Report;
import io.jccl.runtime.control.LaunchLog.Replay;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Times all that one rank waits for in one communicator. Only {@link #watch} is for any thread. */
final class Clocks {
  private static final int MOST_WAITS_NAMED = 4;

  private final Journal journal;
  private final Alarms alarms;
  private final Set<Watched> watched = ConcurrentHashMap.newKeySet();
  private final Map<Watched, Stall> stalls = new HashMap<>();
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
  static final class Watched {
    final Waiting subject;
    final Timeout timeout;

    Watched(Waiting subject, Timeout timeout) {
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
  Runnable watch(Waiting subject, Timeout timeout) {
    var wait = new Watched(subject, timeout);
    watched.add(wait);
    return () -> watched.remove(wait);
  }

  Stream<Watched> watched() {
    return watched.stream();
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

  void tickOthers(long now) {
    if (watched.isEmpty() && stalls.isEmpty()) {
      return;
    }
    stalls.keySet().retainAll(watched);
    for (Watched wait : watched) {
      if (wait.timeout.warns()) {
        Stall stall = stalls.computeIfAbsent(wait, _ -> new Stall(Stall.NO_CALL, wait, now));
        tick(stall, now, journal.entered(), wait.timeout.nanos());
      }
    }
  }

  /** Returns when the latest wait with a deadline began; negative if there is none. */
  long latestStart() {
    long latest = ofCall == null ? -1 : ofCall.start();
    for (Stall stall : stalls.isEmpty() ? List.<Stall>of() : stalls.values()) {
      latest = Math.max(latest, stall.start());
    }
    return latest;
  }

  void receive(Report report) {
    Stream.concat(Stream.of(ofCall, ofReplay).flatMap(Stream::ofNullable), stalls.values().stream())
        .forEach(stall -> stall.receive(report));
  }

  /** Returns words that follow "rank 3 is", or nothing if it is in no wait. */
  String activity() {
    Stream<String> waits =
        Stream.concat(Stream.ofNullable(ofReplay).map(Stall::where), watched.stream())
            .map(Object::toString)
            .distinct()
            .sorted();
    return Stream.concat(journal.running().stream().map(Object::toString), waits)
        .limit(MOST_WAITS_NAMED)
        .collect(joining(", and "));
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
