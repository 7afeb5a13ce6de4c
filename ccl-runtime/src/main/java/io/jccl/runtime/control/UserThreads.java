package io.jccl.runtime.control;

import io.jccl.spi.HelperSupport;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a rank's threads could still make a call. A wait can never end only if none of them can.
 * Safe for many threads.
 */
public final class UserThreads {
  private final Map<Thread, State> states = new ConcurrentHashMap<>();

  /** What one thread is doing. Only that thread changes it. */
  public static final class State {
    private final boolean isOurs = isOurs(Thread.currentThread());
    private volatile int waits;
    private volatile int tasks;
    private volatile long changes;
    private volatile @Nullable String closing;

    /** Notes that the thread waits for other ranks, or for a thread that does. */
    public void beginWait() {
      change(1, 0);
    }

    public void endWait() {
      change(-1, 0);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void change(int moreWaits, int moreTasks) {
      waits += moreWaits;
      tasks += moreTasks;
      changes++;
    }

    private boolean isActive() {
      return waits == 0 && (tasks > 0 || !isOurs);
    }
  }

  /** Returns the state of this thread, which from now on counts as one of the rank's. */
  public State current() {
    State state = states.get(Thread.currentThread());
    if (state == null) {
      state = new State();
      states.put(Thread.currentThread(), state);
    }
    return state;
  }

  /** Does {@link HelperSupport#waiting} or, with a name, {@link HelperSupport#closing}. */
  public HelperSupport.Scope waiting(@Nullable String closing) {
    State state = current();
    String before = state.closing;
    state.closing = closing == null ? before : closing;
    state.beginWait();
    return () -> {
      state.endWait();
      state.closing = before;
    };
  }

  /** Does {@link HelperSupport#working}. */
  public HelperSupport.Scope working() {
    State state = current();
    state.change(0, 1);
    return () -> state.change(0, -1);
  }

  void forgetEnded() {
    states.keySet().removeIf(thread -> !thread.isAlive());
  }

  /** Returns whether every thread that has used this rank is waiting. */
  boolean areAllWaiting() {
    forgetEnded();
    return states.values().stream().noneMatch(State::isActive);
  }

  /** Returns a number that changes whenever a wait begins or ends. */
  long changes() {
    return states.values().stream().mapToLong(state -> state.changes).sum();
  }

  /** Returns what threads are waiting to close, outside any communicator's calls. */
  Stream<String> closings() {
    return states.values().stream().flatMap(state -> Stream.ofNullable(state.closing));
  }

  /**
   * Returns whether no thread of this JVM could go on by itself, even one that has made no call
   * yet.
   *
   * @param despiteSleepers whether to pass over daemons that merely sleep, such as watchdogs
   */
  boolean isProgramAtRest(boolean despiteSleepers) {
    ThreadGroup system = Thread.currentThread().getThreadGroup();
    while (system.getParent() != null) {
      system = system.getParent();
    }
    Thread[] all = new Thread[2 * system.activeCount()];
    for (Thread thread : Arrays.copyOf(all, system.enumerate(all))) {
      if (!states.containsKey(thread) && !isInert(thread, system, despiteSleepers)) {
        return false;
      }
    }
    return states.entrySet().stream()
        .allMatch(each -> !each.getValue().isActive() || !mayWakeByItself(each.getKey()));
  }

  private static boolean isInert(Thread thread, ThreadGroup system, boolean despiteSleepers) {
    ThreadGroup group = thread.getThreadGroup();
    boolean isTheJvms =
        group == null
            || group.equals(system)
            || group.getName().equals("InnocuousThreadGroup")
            || thread.getName().equals("DestroyJavaVM");
    // A scheduler's thread has a class of its own, or waits for a queue.
    boolean merelySleeps =
        thread.isDaemon()
            && thread.getState() == Thread.State.TIMED_WAITING
            && thread.getClass() == Thread.class
            && LockSupport.getBlocker(thread) == null;
    return isTheJvms
        || isOurs(thread)
        || !mayWakeByItself(thread)
        || (despiteSleepers && merelySleeps);
  }

  private static boolean mayWakeByItself(Thread thread) {
    return thread.isAlive() && thread.getState() != Thread.State.WAITING;
  }

  private static boolean isOurs(Thread thread) {
    return thread.getName().startsWith("jccl-");
  }
}
