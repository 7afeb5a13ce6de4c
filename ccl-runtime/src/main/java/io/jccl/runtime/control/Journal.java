package io.jccl.runtime.control;

import io.jccl.runtime.call.Signature;
import io.jccl.runtime.observe.CallTime;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One rank's last calls, and how far it has come. Calls are numbered from 1. Whoever issues or runs
 * them writes here with plain stores; the supervisor reads, and never holds them up.
 */
public final class Journal {
  /** In place of the fingerprint of a call that is too far back. */
  static final long UNKNOWN = 0;

  private static final int FIRST_CAPACITY = 128;
  private static final int REPORTED = 32;
  private static final int WORDS = 5;
  private static final VarHandle ENTERED = handleOf("entered");
  private static final VarHandle FINISHED = handleOf("finished");
  private static final VarHandle TIMEOUT = handleOf("timeout");

  /** It grows to hold all unfinished calls. An entry's last word is its number. */
  private volatile long[] ring = new long[FIRST_CAPACITY * WORDS];

  private volatile long entered;
  private volatile long finished;
  private volatile long timeout = Long.MAX_VALUE;
  private final CallTime time = new CallTime();
  private long fingerprint;
  private volatile JournalExtract.Refusal lastRefusal = new JournalExtract.Refusal(0, "");
  private volatile LaunchLog launches = LaunchLog.EMPTY;

  /** Records the next call's {@link Signature}, and returns its number. */
  public long enter(long shape, long count, long countsHash) {
    long sequence = entered + 1;
    fingerprint = Signature.mix(Signature.mix(fingerprint, shape), count + countsHash);
    long[] words = ring;
    if (sequence - finished + 2 * REPORTED > capacityOf(words)) {
      words = grow(words);
    }
    int at = indexOf(words, sequence);
    words[at] = shape;
    words[at + 1] = count;
    words[at + 2] = countsHash;
    words[at + 3] = fingerprint;
    words[at + 4] = sequence;
    ENTERED.setRelease(this, sequence);
    return sequence;
  }

  /** Records a call that had a bad argument, and returns its number. */
  public long refuse(String reason) {
    lastRefusal = new JournalExtract.Refusal(entered + 1, reason);
    return enter(Signature.REFUSED, 0, 0);
  }

  /**
   * Returns a hash of all calls entered so far, which every frame of the last one carries. So a
   * frame also gives away an earlier difference that no frame could show at the time.
   */
  public long fingerprint() {
    return fingerprint;
  }

  /** Records how long the call that now starts to run may take. */
  public void start(long timeoutNanos) {
    TIMEOUT.setRelease(this, timeoutNanos);
  }

  public void finish(long sequence) {
    TIMEOUT.setOpaque(this, Long.MAX_VALUE);
    FINISHED.setRelease(this, sequence);
  }

  public CallTime time() {
    return time;
  }

  public long entered() {
    return entered;
  }

  /** Has the supervisor watch what a GPU runs, too. */
  public void follow(LaunchLog log) {
    launches = log;
  }

  LaunchLog launches() {
    return launches;
  }

  long finished() {
    return finished;
  }

  /** Returns how long the oldest unfinished call may take; there is no limit unless it runs. */
  long timeoutNanos(long call) {
    long limit = timeout;
    return finished < call ? limit : Long.MAX_VALUE;
  }

  /** Returns what {@link #fingerprint} was after a call. */
  long fingerprintOf(long call) {
    long[] words = ring;
    int at = indexOf(words, call);
    long found = words[at + 3];
    VarHandle.acquireFence();
    return words[at + 4] == call && entered + 1 - capacityOf(words) < call ? found : UNKNOWN;
  }

  /** Returns the last few calls up to a given one, as far as they are still known. */
  JournalExtract status(long upTo, String activity) {
    long newest = entered;
    long last = Math.min(upTo, newest);
    long[] words = ring;
    List<JournalExtract.Entry> entries = new ArrayList<>();
    for (long sequence = Math.max(1, last - REPORTED + 1); sequence <= last; sequence++) {
      int at = indexOf(words, sequence);
      if (words[at + 4] == sequence) {
        var signature = new Signature(words[at], words[at + 1], words[at + 2]);
        entries.add(new JournalExtract.Entry(sequence, signature, words[at + 3]));
      }
    }
    VarHandle.acquireFence();
    long overwritten = entered() + 1 - capacityOf(words);
    entries.removeIf(entry -> entry.sequence() <= overwritten);
    return new JournalExtract(newest, entries, launches.recent(), lastRefusal, activity);
  }

  /** Returns the oldest call that has not ended. */
  Optional<JournalExtract.Entry> running() {
    long call = finished() + 1;
    return status(call, "").entries().stream().filter(entry -> entry.sequence() == call).findAny();
  }

  private static VarHandle handleOf(String field) {
    try {
      return MethodHandles.lookup().findVarHandle(Journal.class, field, long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private long[] grow(long[] words) {
    long[] larger = new long[2 * words.length];
    for (int at = 0; at < words.length; at += WORDS) {
      System.arraycopy(words, at, larger, indexOf(larger, words[at + 4]), WORDS);
    }
    ring = larger;
    return larger;
  }

  private static int capacityOf(long[] words) {
    return words.length / WORDS;
  }

  private static int indexOf(long[] words, long sequence) {
    return ((int) sequence & (capacityOf(words) - 1)) * WORDS;
  }
}
