package io.jccl.runtime.p2p;

import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.control.Uninterruptibly;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.TrafficCounters;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Moves the messages of all a rank's communicators whenever no caller does. It polls only those
 * that have been woken of late, by this rank's work or by a peer that has sent something.
 */
public final class ProgressThread implements AutoCloseable {
  /** A frame that is slower than its sender's wake-up is found by a look at all. */
  private static final long SWEEP_NANOS = 1_000_000_000;

  private static final long NAP_NANOS = 1_000_000;

  private final Set<P2pEngine> used = ConcurrentHashMap.newKeySet();
  private final Queue<P2pEngine> woken = new ConcurrentLinkedQueue<>();
  private final Set<P2pEngine> awake = new LinkedHashSet<>();
  private final IdleStrategy idleStrategy =
      new IdleStrategy(IdleStrategy.Pace.CROWDED, new TrafficCounters(0), () -> {});
  private final ControlPlane control;
  private final Thread thread;
  private long lastSweep = System.nanoTime();
  private volatile boolean isHastened;
  private volatile boolean closed;

  /** How an engine is doing, from the least busy on. */
  enum Step {
    ASLEEP,
    /** A caller is doing the work. */
    ATTENDED,
    IDLE,
    MOVED
  }

  public ProgressThread(ControlPlane control, int rank) {
    this.control = control;
    this.thread = Thread.ofPlatform().daemon().name("jccl-messages-" + rank).unstarted(this::run);
    thread.start();
  }

  @Override
  public void close() {
    closed = true;
    unpark();
    Uninterruptibly.await(thread::join, () -> {});
  }

  void wake(P2pEngine engine) {
    woken.add(engine);
    unpark();
  }

  void unpark() {
    LockSupport.unpark(thread);
  }

  /** Has it poll at its fastest again, since a kernel may be about to start. */
  void hasten() {
    isHastened = true;
    unpark();
  }

  void forget(P2pEngine engine) {
    used.remove(engine);
  }

  private void run() {
    while (!closed) {
      boolean _ = Thread.interrupted();
      try {
        switch (step()) {
          case MOVED -> idleStrategy.reset();
          case IDLE -> idleStrategy.idle(IdleStrategy.NOBODY);
          case ATTENDED -> LockSupport.parkNanos(NAP_NANOS);
          case ASLEEP -> LockSupport.parkNanos(SWEEP_NANOS);
        }
      } catch (RuntimeException | Error e) {
        control.noteCrash(thread, e);
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
  }

  private Step step() {
    long now = System.nanoTime();
    for (P2pEngine engine = woken.poll(); engine != null; engine = woken.poll()) {
      used.add(engine);
      if (awake.add(engine)) {
        idleStrategy.reset();
      }
    }
    if (isHastened) {
      isHastened = false;
      idleStrategy.reset();
    }
    if (now - lastSweep >= SWEEP_NANOS) {
      lastSweep = now;
      awake.addAll(used);
    }
    Step busiest = Step.ASLEEP;
    for (Iterator<P2pEngine> engines = awake.iterator(); engines.hasNext(); ) {
      Step step = engines.next().progress(now);
      if (step == Step.ASLEEP) {
        engines.remove();
      }
      busiest = step.compareTo(busiest) > 0 ? step : busiest;
    }
    return busiest;
  }
}
