package io.jccl.runtime.p2p;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.runtime.control.Frames;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.control.UserThreads;
import io.jccl.runtime.control.Waiting;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.LinkBrokenException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets any number of threads work on one communicator's messages, one at a time. Whoever waits does
 * the work for all, and the {@link ProgressThread} does it whenever nobody else has.
 */
public final class P2pEngine {
  /** The number of its links among a communicator's channels. */
  public static final int CHANNEL = 1;

  private static final int SHORTCUT_SPINS = 200;

  /** How long a wake-up lasts. Senders repeat theirs well before it ends. */
  private static final long AWAKE_NANOS = 250_000_000;

  private final Supervisor supervisor;
  private final Links links;
  private final IdleStrategy.Pace pace;
  private final ProgressThread progressThread;
  private final P2pState state;
  private final SpinLock lock = new SpinLock();
  private final Map<Object, CompletableFuture<Boolean>> futures = new HashMap<>();
  private volatile boolean isWoken;
  private volatile boolean closed;
  private boolean isAwake;
  private long lastWork = System.nanoTime();
  private long lastCaller;

  /** Whether a caller has polled since the progress thread last looked. */
  private boolean attended;

  private boolean stopped;

  public P2pEngine(
      Supervisor supervisor,
      Links links,
      int eagerLimit,
      IdleStrategy.Pace pace,
      ProgressThread progressThread) {
    this.supervisor = supervisor;
    this.links = links;
    this.pace = pace;
    this.progressThread = progressThread;
    this.state = new P2pState(this, supervisor, links, eagerLimit);
  }

  public Links links() {
    return links;
  }

  /** Takes what a peer has sent by way of the supervisor: a wake-up, or its network's own bytes. */
  public void receive(int peer, byte[] bytes) {
    if (bytes.length > 0) {
      requireNonNull(links.network()).receive(peer, bytes);
    }
    state.noteSender(peer);
    wake();
  }

  public void departed(int peer) {
    state.noteDeparture(peer);
    if (state.isUsed()) {
      wake();
    }
  }

  /** Has the progress thread look at this engine. Any thread may call it, under any lock. */
  public void wake() {
    isWoken = true;
    progressThread.wake(this);
  }

  /** Returns, without the lock and so perhaps a little late, what has passed to and from peers. */
  public List<Frames> frames() {
    return state.frames();
  }

  /**
   * Works until a wait is over.
   *
   * @param timeout null for a short wait, inside a longer one that is on the clock
   * @throws JcclException if the communicator fails first
   */
  void await(Wait wait, @Nullable Timeout timeout) {
    run(null, wait, timeout);
  }

  /** Takes the shortcut for a small message to a neighbour, if it can. */
  boolean sendAtOnce(HostBuffer data, int peer, int tag) {
    if (!lock.tryLock()) {
      return false;
    }
    try {
      noteCaller();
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
      int spins = pace == IdleStrategy.Pace.CROWDED ? 0 : SHORTCUT_SPINS;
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
      progressThread.unpark();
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

  /** Likewise, unless the communicator has failed, which it throws. The engine then stays awake. */
  void whileRunning(Object call, Consumer<P2pState> action) {
    withState(
        _ -> {
          if (!isRunning()) {
            throw exceptionFor(call);
          }
          action.accept(state);
          attended = false;
          needProgress();
        });
    progressThread.hasten();
  }

  List<KernelRun> pendingRuns() {
    List<KernelRun> runs = new ArrayList<>();
    withState(_ -> runs.addAll(state.kernels().pending()));
    return runs;
  }

  /** Fails the communicator because the GPU cannot take a call, and returns what to throw. */
  JcclException giveUp(Object call, RuntimeException cause) {
    supervisor.giveUp("in %s, %s".formatted(call, cause.getMessage()), cause);
    return exceptionFor(call);
  }

  /** Starts the clock on a wait that no thread has to be in, and returns what stops it. */
  Runnable watch(Waiting wait, Timeout timeout) {
    return supervisor.watch(wait, timeout);
  }

  /** Notes that this thread waits, starts the clock, and returns what ends both. */
  Runnable attend(Waiting wait, Timeout timeout) {
    Runnable stopClock = watch(wait, timeout);
    UserThreads.State thread = supervisor.threads().current();
    thread.beginWait();
    return () -> {
      thread.endWait();
      stopClock.run();
    };
  }

  /**
   * Returns a future that ends with a request, or with the communicator. The clock runs till then.
   */
  CompletableFuture<Boolean> endOf(MessageRequest request, Timeout timeout) {
    var end = new CompletableFuture<Boolean>();
    withState(
        _ -> {
          if (request.hasEnded() || !isRunning()) {
            end.complete(true);
            return;
          }
          Runnable stopClock = supervisor.watch(request, timeout);
          var key = new Object();
          futures.put(key, end);
          var _ = end.thenRun(stopClock);
          request.onEnd(
              () -> {
                futures.remove(key);
                end.complete(true);
              });
          needProgress();
        });
    return end;
  }

  /** Finishes all sends, and sees to it that peers have them. Peers are still served after it. */
  public void finish(Timeout timeout, Optional<MessageKernels> kernels) {
    if (!state.isUsed() || supervisor.hasFailed()) {
      return;
    }
    List<KernelRun> runs = pendingRuns();
    runs.forEach(KernelRun::settle);
    try {
      kernels.ifPresent(MessageKernels::finishReplays);
    } finally {
      await(new Drain(), timeout);
    }
    runs.forEach(KernelRun::report);
  }

  /** Frees the links. */
  public void close() {
    closed = true;
    lock.lock();
    try (links) {
      stop();
    } finally {
      lock.unlock();
      progressThread.forget(this);
    }
  }

  /** Is called by the progress thread. */
  ProgressThread.Step progress(long now) {
    if (!lock.tryLock()) {
      return ProgressThread.Step.ATTENDED;
    }
    try {
      if (!isRunning()) {
        progressThread.forget(this);
        return ProgressThread.Step.ASLEEP;
      }
      return progressUnlessAttended(now);
    } catch (RuntimeException e) {
      state.report(e);
      return ProgressThread.Step.IDLE;
    } finally {
      lock.unlock();
    }
  }

  /** Notes, under the lock, that there is work which no caller may stay for. */
  void needProgress() {
    if (!isAwake) {
      isAwake = true;
      wake();
    }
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
  }

  /** What a step of a wait has achieved. */
  private enum Step {
    NOTHING,
    SOMETHING,
    OVER
  }

  private ProgressThread.Step progressUnlessAttended(long now) {
    boolean wasAttended = attended;
    attended = false;
    if (isWoken) {
      isWoken = false;
      lastWork = now;
    }
    boolean moved = !wasAttended && state.poll();
    if (state.wakePeers(now) || moved) {
      lastWork = now;
    }
    isAwake = now - lastWork < AWAKE_NANOS;
    if (!isAwake) {
      return ProgressThread.Step.ASLEEP;
    }
    return moved
        ? ProgressThread.Step.MOVED
        : wasAttended ? ProgressThread.Step.ATTENDED : ProgressThread.Step.IDLE;
  }

  private void run(@Nullable MessageRequest unissued, Wait wait, @Nullable Timeout timeout) {
    Step step = lockedStep(unissued, wait);
    if (step == Step.OVER) {
      return;
    }
    var guard = new Guard(wait, timeout);
    var idleStrategy = new IdleStrategy(pace, links.traffic(), guard);
    try {
      for (; step != Step.OVER; step = lockedStep(null, wait)) {
        if (step == Step.SOMETHING) {
          idleStrategy.reset();
        } else {
          idleStrategy.idle(wait.peer());
        }
      }
    } finally {
      guard.end();
    }
  }

  private Step lockedStep(@Nullable MessageRequest unissued, Wait wait) {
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
      return wait instanceof MessageRequest request && request.hasEnded()
          ? Step.OVER
          : Step.NOTHING;
    }
    attended = true;
    try {
      noteCaller();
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

  private void noteCaller() {
    if (Thread.currentThread().threadId() != lastCaller) {
      lastCaller = Thread.currentThread().threadId();
      var _ = supervisor.threads().current();
    }
  }

  /** Once this is false, nothing touches a caller's buffer, here or on a peer. */
  private boolean isRunning() {
    if (!stopped && supervisor.hasFailed()) {
      stop();
    }
    return !stopped;
  }

  private void stop() {
    stopped = true;
    if (supervisor.hasFailed()) {
      links.revokeZeroCopy();
    }
    state.kernels().abandon();
    for (CompletableFuture<Boolean> future : futures.values()) {
      future.complete(false);
    }
    futures.clear();
  }

  private JcclException exceptionFor(Object call) {
    return supervisor.hasFailed() ? supervisor.exceptionFor(call) : closedDuring(call);
  }

  /** Puts a wait that has outlasted its spinning on the clock. */
  private final class Guard implements Runnable {
    private final Wait wait;
    private final @Nullable Timeout timeout;
    private @Nullable Runnable stopClock;

    Guard(Wait wait, @Nullable Timeout timeout) {
      this.wait = wait;
      this.timeout = timeout;
    }

    @Override
    public void run() {
      if (stopClock == null && timeout != null) {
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
