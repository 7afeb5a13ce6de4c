package io.jccl.runtime.message;

import io.jccl.JcclException;
import io.jccl.runtime.control.Patience;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Waits;
import io.jccl.runtime.execute.Tally;
import io.jccl.runtime.execute.Waiter;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.shm.SharedBuffers;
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
public final class Post implements Supervisor.Listener {
  private static final int SHORTCUT_SPINS = 200;
  private static final long NAP_NANOS = 1_000_000;

  private final Parts parts;
  private final Supervisor supervisor;
  private final Tally tally;
  private final Office office;
  private final SpinLock lock = new SpinLock();
  private volatile @Nullable Thread clerk;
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
      Waiter.Pace pace) {}

  public Post(Parts parts) {
    this.parts = parts;
    this.supervisor = parts.supervisor;
    this.tally = new Tally(parts.settings.size());
    this.office = new Office(this, parts, tally);
  }

  public Tally tally() {
    return tally;
  }

  @Override
  public void knocked(int peer, byte[] address) {
    office.noteKnock(peer, address);
    wake();
  }

  @Override
  public void departed(int peer) {
    office.noteDeparture(peer);
  }

  /**
   * Works until a wait is over.
   *
   * @throws JcclException if the communicator fails first
   */
  void await(Wait wait, Patience patience) {
    run(null, wait, patience);
  }

  /** Takes the shortcut for a small message to a neighbour, if it can. */
  boolean sendAtOnce(HostBuffer data, int peer, int tag) {
    if (!lock.tryLock()) {
      return false;
    }
    try {
      Correspondent other = isRunning() ? office.shortcutTo(peer) : null;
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
      Correspondent other =
          isRunning() && office.mailbox().isEmpty() ? office.shortcutTo(peer) : null;
      int spins = parts.pace == Waiter.Pace.CROWDED ? 0 : SHORTCUT_SPINS;
      return other == null ? null : other.receiveAtOnce(into, tag, spins);
    } catch (LinkBrokenException e) {
      office.report(e);
      return null;
    } finally {
      lock.unlock();
    }
  }

  /** Issues an operation, and waits for it. */
  void perform(Operation operation, Patience patience) {
    requireOpen();
    run(operation, operation, patience);
    operation.conclude();
  }

  /** Issues operations together. */
  void start(List<? extends Operation> operations, boolean awaited) {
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
    if (!awaited && operations.stream().anyMatch(o -> o.cargo.bytes() > office.eagerLimit())) {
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
  void withOffice(Consumer<Office> action) {
    lock.lock();
    try {
      action.accept(office);
    } finally {
      lock.unlock();
    }
  }

  /** Starts the clock on a wait, and returns what stops it. */
  Runnable attend(Object wait, Patience patience) {
    return supervisor.watch(wait, patience);
  }

  /** Finishes all sends, and sees to it that peers have them. Peers are still served after it. */
  public void finish() {
    if (clerk != null && !supervisor.hasFailed()) {
      await(new Farewell(), Patience.of(parts.settings.callTimeout()));
    }
  }

  /** Frees the links. */
  public void close() {
    Thread running;
    synchronized (this) {
      closed = true;
      running = clerk;
    }
    if (running != null) {
      LockSupport.unpark(running);
      Waits.despiteInterrupts(running::join, () -> {});
    }
    withOffice(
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
    if (clerk == null) {
      wake();
    }
  }

  /** What a turn has achieved. */
  private enum Step {
    NOTHING,
    SOMETHING,
    OVER
  }

  private void run(@Nullable Operation unissued, Wait wait, Patience patience) {
    Step step = turn(unissued, wait);
    if (step == Step.OVER) {
      return;
    }
    var vigil = new Vigil(wait, patience);
    var waiter = new Waiter(parts.pace, tally, vigil);
    try {
      for (; step != Step.OVER; step = turn(null, wait)) {
        if (step == Step.SOMETHING) {
          waiter.reset();
        } else {
          waiter.idle(wait.peer());
        }
      }
    } finally {
      vigil.end();
    }
  }

  private Step turn(@Nullable Operation unissued, Wait wait) {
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

  private Step step(@Nullable Operation unissued, Wait wait) {
    if (!isRunning()) {
      return wait instanceof Operation operation && operation.hasEnded() ? Step.OVER : Step.NOTHING;
    }
    attended = true;
    try {
      if (unissued != null) {
        office.issue(unissued);
      }
      if (wait.isOver(office)) {
        return Step.OVER;
      }
      boolean moved = office.poll();
      return wait.isOver(office) ? Step.OVER : moved ? Step.SOMETHING : Step.NOTHING;
    } catch (RuntimeException e) {
      office.report(e);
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
    if (clerk == null) {
      hire();
    }
    LockSupport.unpark(clerk);
  }

  private synchronized void hire() {
    if (clerk == null && !closed) {
      clerk = supervisor.startThread("post", this::serve);
    }
  }

  private void serve() {
    var waiter = new Waiter(Waiter.Pace.CROWDED, tally, () -> {});
    while (!closed && !supervisor.hasFailed()) {
      boolean _ = Thread.interrupted();
      switch (coverForCallers()) {
        case SOMETHING -> waiter.reset();
        case NOTHING -> waiter.idle(Waiter.NOBODY);
        case OVER -> LockSupport.parkNanos(NAP_NANOS);
      }
    }
    withOffice(_ -> isRunning());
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
      if (office.poll()) {
        return Step.SOMETHING;
      }
      parts.directory.tidy();
    } catch (RuntimeException e) {
      office.report(e);
    } finally {
      lock.unlock();
    }
    return Step.NOTHING;
  }

  /** The guard of a wait that has outlasted its spinning, and so goes on the clock. */
  private final class Vigil implements Runnable {
    private final Wait wait;
    private final Patience patience;
    private @Nullable Runnable stopClock;

    Vigil(Wait wait, Patience patience) {
      this.wait = wait;
      this.patience = patience;
    }

    @Override
    public void run() {
      if (stopClock == null) {
        stopClock = attend(wait, patience);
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
