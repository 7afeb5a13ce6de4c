package io.jccl.runtime.p2p;

import io.jccl.JcclException;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.control.Waits;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedBuffers;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.LinkBrokenException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets any number of threads work on one rank's messages, in turns. Whoever waits does the work for
 * all. From the first message on, a thread of the post's own does it whenever nobody else has.
 */
public final class P2pEngine implements Supervisor.Listener {
  private static final int SHORTCUT_SPINS = 200;
  private static final long NAP_NANOS = 1_000_000;

  private final Parts parts;
  private final Supervisor supervisor;
  private final TrafficCounters traffic;
  private final P2pState state;
  private final SpinLock lock = new SpinLock();
  private volatile @Nullable Thread progressThread;
  private volatile boolean closed;

  /** Whether a caller has polled since the clerk last looked. */
  private boolean attended;

  private boolean stopped;

  /** What a post gets from its communicator. */
  public record Parts(
      Settings settings,
      Supervisor supervisor,
      Directory directory,
      SharedBuffers buffers,
      IdleStrategy.Pace pace) {}

  public P2pEngine(Parts parts) {
    this.parts = parts;
    this.supervisor = parts.supervisor;
    this.traffic = new TrafficCounters(parts.settings.size());
    this.state = new P2pState(this, parts, traffic);
  }

  public TrafficCounters traffic() {
    return traffic;
  }

  @Override
  public void knocked(int peer, byte[] address) {
    state.noteKnock(peer, address);
    wake();
  }

  @Override
  public void departed(int peer) {
    state.noteDeparture(peer);
  }

  /**
   * Works until a wait is over.
   *
   * @throws JcclException if the communicator fails first
   */
  void await(Wait wait, Timeout timeout) {
    run(null, wait, timeout);
  }

  /** Takes the shortcut for a small message to a neighbour, if it can. */
  boolean sendAtOnce(HostBuffer data, int peer, int tag) {
    if (!lock.tryLock()) {
      return false;
    }
    try {
      Endpoint other = isRunning() ? state.shortcutTo(peer) : null;
      return other != null && other.sendAtOnce(data, tag);
    } finally {
      lock.unlock();
    }
  }

  /** Likewise, and returns null if it cannot. */
  @Nullable Envelope receiveAtOnce(HostBuffer into, int peer, int tag) {
    if (!lock.tryLock()) {
      return null;
    }
    try {
      Endpoint other = isRunning() && state.mailbox().isEmpty() ? state.shortcutTo(peer) : null;
      int spins = parts.pace == IdleStrategy.Pace.CROWDED ? 0 : SHORTCUT_SPINS;
      return other == null ? null : other.receiveAtOnce(into, tag, spins);
    } catch (LinkBrokenException e) {
      state.report(e);
      return null;
    } finally {
      lock.unlock();
    }
  }

  /** Issues an operation, and waits for it. */
  void perform(MessageRequest operation, Timeout timeout) {
    requireOpen();
    run(operation, operation, timeout);
    operation.conclude();
  }

  /** Issues operations together. */
  void start(List<? extends MessageRequest> operations, boolean awaited) {
    requireOpen();
    lock.lock();
    try {
      operations.forEach(operation -> step(operation, operation));
      attended = awaited;
      if (!isRunning()) {
        throw exceptionFor(operations.isEmpty() ? "a batch" : operations.getFirst());
      }
    } finally {
      lock.unlock();
    }
    if (!awaited && operations.stream().anyMatch(o -> o.payload.bytes() > state.eagerLimit())) {
      wake();
    }
  }

  /** Works a little, and returns whether {@link #await} would return or throw at once. */
  boolean test(Wait wait) {
    lock.lock();
    try {
      return step(null, wait) == Step.OVER || !isRunning();
    } finally {
      lock.unlock();
    }
  }

  /** Does something under the lock. */
  void withState(Consumer<P2pState> action) {
    lock.lock();
    try {
      action.accept(state);
    } finally {
      lock.unlock();
    }
  }

  /** Starts the clock on a wait, and returns what stops it. */
  Runnable attend(Object wait, Timeout timeout) {
    return supervisor.watch(wait, timeout);
  }

  /** Finishes all sends, and sees to it that peers have them. Peers are still served after it. */
  public void finish() {
    if (progressThread != null && !supervisor.hasFailed()) {
      await(new Drain(), Timeout.of(parts.settings.callTimeout()));
    }
  }

  /** Frees the links. */
  public void close() {
    Thread running;
    synchronized (this) {
      closed = true;
      running = progressThread;
    }
    if (running != null) {
      LockSupport.unpark(running);
      Waits.despiteInterrupts(running::join, () -> {});
    }
    withState(
        _ -> {
          stopped = true;
          parts.directory.close();
        });
  }

  JcclException departure(Wait wait) {
    return supervisor.exceptionForDeparture(wait, wait.peer());
  }

  static JcclException closedDuring(Object call) {
    return new JcclException(call + ": the communicator was closed before it could end.");
  }

  void requireOpen() {
    if (closed) {
      throw new IllegalStateException("The communicator is closed.");
    }
    if (progressThread == null) {
      wake();
    }
  }

  /** What a turn has achieved. */
  private enum Step {
    NOTHING,
    SOMETHING,
    OVER
  }

  private void run(@Nullable MessageRequest unissued, Wait wait, Timeout timeout) {
    Step step = turn(unissued, wait);
    if (step == Step.OVER) {
      return;
    }
    var vigil = new Vigil(wait, timeout);
    var idleStrategy = new IdleStrategy(parts.pace, traffic, vigil);
    try {
      for (; step != Step.OVER; step = turn(null, wait)) {
        if (step == Step.SOMETHING) {
          idleStrategy.reset();
        } else {
          idleStrategy.idle(wait.peer());
        }
      }
    } finally {
      vigil.end();
    }
  }

  private Step turn(@Nullable MessageRequest unissued, Wait wait) {
    lock.lock();
    try {
      Step step = step(unissued, wait);
      if (step != Step.OVER && !isRunning()) {
        throw exceptionFor(wait);
      }
      return step;
    } finally {
      lock.unlock();
    }
  }

  private Step step(@Nullable MessageRequest unissued, Wait wait) {
    if (!isRunning()) {
      return wait instanceof MessageRequest operation && operation.hasEnded()
          ? Step.OVER
          : Step.NOTHING;
    }
    attended = true;
    try {
      if (unissued != null) {
        state.issue(unissued);
      }
      if (wait.isOver(state)) {
        return Step.OVER;
      }
      boolean moved = state.poll();
      return wait.isOver(state) ? Step.OVER : moved ? Step.SOMETHING : Step.NOTHING;
    } catch (RuntimeException e) {
      state.report(e);
    } catch (Error e) {
      // It may have come in the middle of another thread's message.
      supervisor.noteCrash(Thread.currentThread(), e);
      throw e;
    }
    return Step.NOTHING;
  }

  /** Once this is false, nothing touches a caller's buffer, here or on a peer. */
  private boolean isRunning() {
    if (!stopped && supervisor.hasFailed()) {
      stopped = true;
      parts.directory.revokeLoans();
    }
    return !stopped;
  }

  private JcclException exceptionFor(Object call) {
    return supervisor.hasFailed() ? supervisor.exceptionFor(call) : closedDuring(call);
  }

  private void wake() {
    if (progressThread == null) {
      hire();
    }
    LockSupport.unpark(progressThread);
  }

  private synchronized void hire() {
    if (progressThread == null && !closed) {
      progressThread = supervisor.startThread("post", this::serve);
    }
  }

  private void serve() {
    var idleStrategy = new IdleStrategy(IdleStrategy.Pace.CROWDED, traffic, () -> {});
    while (!closed && !supervisor.hasFailed()) {
      boolean _ = Thread.interrupted();
      switch (coverForCallers()) {
        case SOMETHING -> idleStrategy.reset();
        case NOTHING -> idleStrategy.idle(IdleStrategy.NOBODY);
        case OVER -> LockSupport.parkNanos(NAP_NANOS);
      }
    }
    withState(_ -> isRunning());
  }

  /** Returns OVER if there is no need. */
  private Step coverForCallers() {
    if (!lock.tryLock()) {
      return Step.OVER;
    }
    try {
      if (attended || !isRunning()) {
        attended = false;
        return Step.OVER;
      }
      if (state.poll()) {
        return Step.SOMETHING;
      }
      parts.directory.tidy();
    } catch (RuntimeException e) {
      state.report(e);
    } finally {
      lock.unlock();
    }
    return Step.NOTHING;
  }

  /** The guard of a wait that has outlasted its spinning, and so goes on the clock. */
  private final class Vigil implements Runnable {
    private final Wait wait;
    private final Timeout timeout;
    private @Nullable Runnable stopClock;

    Vigil(Wait wait, Timeout timeout) {
      this.wait = wait;
      this.timeout = timeout;
    }

    @Override
    public void run() {
      if (stopClock == null) {
        stopClock = attend(wait, timeout);
      }
      if (Thread.currentThread().isInterrupted()) {
        supervisor.giveUp("it was interrupted in " + wait + ".", null);
      }
    }

    void end() {
      if (stopClock != null) {
        stopClock.run();
      }
    }
  }
}
