package io.jccl.cuda.driver;

import io.jccl.JcclException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Puts frees off while any GPU of this process has work that waits for a peer. A free waits for
 * that work and keeps other threads out of the driver, and the peer may be one of those threads.
 * What was put off is done by the next allocation or free that finds no such work.
 */
public final class Releases {
  private static final long PAUSE_NANOS = 200_000;
  private static final Duration WAIT_FOR_ROOM = Duration.ofSeconds(5);

  /** Also the lock, which is held while releases run, so that no hold begins meanwhile. */
  private static final Deque<Runnable> DEFERRED = new ArrayDeque<>();

  private static final List<Conditional> CONDITIONAL = new ArrayList<>();
  private static final Deque<Replay> REPLAYS = new ArrayDeque<>();
  private static final Set<Hold> HOLDS = ConcurrentHashMap.newKeySet();

  private record Conditional(BooleanSupplier isDue, Runnable release) {}

  private record Replay(Hold hold, Event end) {}

  /** The time during which a GPU has work that may wait for a peer. */
  public static final class Hold {
    private final int gpu;

    private Hold(int gpu) {
      this.gpu = gpu;
    }

    /** Ends it, at once. A second end does nothing. */
    public void end() {
      HOLDS.remove(this);
    }
  }

  private Releases() {}

  /** Precedes the enqueuing of such work. */
  public static Hold hold(Gpu gpu) {
    var hold = new Hold(gpu.ordinal());
    synchronized (DEFERRED) {
      HOLDS.add(hold);
    }
    return hold;
  }

  /** Enqueues such work, of whose end only an event can tell. */
  static void holdDuring(Stream stream, Runnable enqueue) {
    Event end = Event.create(stream.context());
    Hold hold = hold(stream.context().gpu());
    try {
      enqueue.run();
      stream.record(end);
    } finally {
      synchronized (DEFERRED) {
        // A long run of launches must not pile events up.
        if (!REPLAYS.isEmpty() && retire(REPLAYS.getFirst())) {
          REPLAYS.removeFirst();
        }
        REPLAYS.add(new Replay(hold, end));
      }
    }
  }

  /** Runs a release now or later, but after those that came before it. Its errors are ignored. */
  public static void defer(Runnable release) {
    synchronized (DEFERRED) {
      DEFERRED.add(release);
      flush();
    }
  }

  /** Likewise, but in no order, and not before a condition holds. */
  public static void deferUntil(BooleanSupplier isDue, Runnable release) {
    synchronized (DEFERRED) {
      CONDITIONAL.add(new Conditional(isDue, release));
      flush();
    }
  }

  /** Makes an allocation, and if that fails while frees are put off, once more after them. */
  public static <T> T allocating(Supplier<T> allocation) {
    boolean hasFreedAll = flush();
    try {
      return allocation.get();
    } catch (JcclException e) {
      if (hasFreedAll) {
        throw e;
      }
      await(Releases::flush, WAIT_FOR_ROOM);
      return allocation.get();
    }
  }

  /** Waits, outside the driver, until a load on a GPU would wait for no peer. */
  public static void awaitIdle(Gpu gpu) {
    // The calls behind the holds have deadlines.
    while (!isIdle(gpu)) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  /** Waits for a condition, but no longer than the limit. */
  public static void await(BooleanSupplier condition, Duration limit) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean() && System.nanoTime() - start < limit.toNanos()) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private static boolean isIdle(Gpu gpu) {
    synchronized (DEFERRED) {
      REPLAYS.removeIf(Releases::retire);
      return HOLDS.stream().noneMatch(hold -> hold.gpu == gpu.ordinal());
    }
  }

  /** Runs what can be run, and returns whether that was all. */
  private static boolean flush() {
    synchronized (DEFERRED) {
      REPLAYS.removeIf(Releases::retire);
      while (HOLDS.isEmpty() && (!DEFERRED.isEmpty() || promoteDue())) {
        DriverException.ignoring(DEFERRED.remove());
      }
      return DEFERRED.isEmpty() && CONDITIONAL.isEmpty();
    }
  }

  private static boolean promoteDue() {
    return CONDITIONAL.removeIf(each -> each.isDue.getAsBoolean() && DEFERRED.add(each.release));
  }

  private static boolean retire(Replay replay) {
    try {
      if (!replay.end.isDone()) {
        return false;
      }
    } catch (DriverException _) {
      // After a fault nothing runs any more.
    }
    replay.hold.end();
    DriverException.ignoring(replay.end::close);
    return true;
  }
}
