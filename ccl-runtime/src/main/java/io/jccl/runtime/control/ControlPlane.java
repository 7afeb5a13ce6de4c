package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.Straggler;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.runtime.control.ControlMessage.Deadlock;
import io.jccl.runtime.control.ControlMessage.Gathered;
import io.jccl.runtime.control.ControlMessage.Heartbeat;
import io.jccl.runtime.control.ControlMessage.Lost;
import io.jccl.runtime.control.ControlMessage.Trace;
import io.jccl.runtime.control.Loss.Cause;
import io.jccl.runtime.observe.TraceFile;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One rank's control thread, listener and connections, under all its communicators. Its monitor is
 * the <i>control lock</i>, which guards the whole package. Callers do their part of the protocol on
 * their own threads, and the control thread does the rest.
 */
public final class ControlPlane {
  /** In place of a communicator's id. */
  static final long JOB = -1;

  /** Likewise, for the straggler detector, whose surveys are not those of the hang detector. */
  private static final long STRAGGLERS = -2;

  static final long IDLE_TICK_MILLIS = 100;
  static final long BUSY_TICK_MILLIS = 20;
  static final long CLOSING_TICK_MILLIS = 5;

  private static final long LINGER_NANOS = 1_000_000_000;

  /** A daemon that has slept through so long a stall is taken to have no part in it. */
  private static final long SLEEPERS_NANOS = 10_000_000_000L;

  private final int rank;
  private final TraceFile trace;
  private final UserThreads threads = new UserThreads();
  private final ControlNetwork network;
  private final FailureDetector detector;
  private final HangDetector hangs;
  private final StragglerDetector stragglers;
  private final AllGather allGather;
  private final CommunicatorTable communicators = new CommunicatorTable(this);
  private final Thread thread;
  private IntPredicate sharesProcess;
  private volatile Runnable eachTick = () -> {};
  private long nextTick = System.nanoTime();
  private @Nullable Loss ownLoss;
  private long leftAt;
  private boolean isClosing;
  private @Nullable Throwable crash;
  private String crashedThread = "";

  /**
   * What a rank has from its rendezvous.
   *
   * @param listener null in a job of one rank
   * @param firstAddresses of its {@link Overlay} neighbours above it, which it dials
   */
  public record Terms(
      int rank,
      int size,
      @Nullable Listener listener,
      String secret,
      Map<Integer, InetSocketAddress> firstAddresses,
      Duration liveness) {}

  /** Takes the listener over, and starts the thread. */
  public ControlPlane(Terms terms, TraceFile trace) throws IOException {
    var events = new Events();
    this.rank = terms.rank;
    this.trace = trace;
    this.sharesProcess = other -> other == terms.rank;
    this.network = new ControlNetwork(terms, events);
    this.detector =
        new FailureDetector(
            rank, terms.size, terms.liveness.toNanos(), nextTick, events, this::noteLoss);
    ControlMessage.Sender toJob = (peer, message) -> send(peer, JOB, message);
    this.hangs = new HangDetector(rank, terms.size, detector.lost(), toJob, events);
    this.stragglers =
        new StragglerDetector(
            rank,
            terms.size,
            detector.lost(),
            (peer, message) -> send(peer, STRAGGLERS, message),
            communicators);
    this.allGather = new AllGather(rank, terms.size, toJob);
    this.thread = Thread.ofPlatform().daemon().name("jccl-control-" + rank).unstarted(this::run);
    thread.start();
  }

  /** Takes what the first exchange has told of all ranks. */
  public synchronized void introduce(
      IntFunction<@Nullable InetSocketAddress> addresses, IntPredicate inThisProcess) {
    network.setAddresses(addresses);
    sharesProcess = inThisProcess;
  }

  /** Sets work for each tick, which is done without the lock and must not wait. */
  public void onEachTick(Runnable work) {
    eachTick = work;
  }

  /**
   * Gives every rank every rank's bytes, while the job connects.
   *
   * @param isFirst whether no rank can have finished connecting yet
   */
  public synchronized List<byte[]> allGather(
      byte[] own, boolean isFirst, Duration limit, IntFunction<String> nameOf) {
    Predicate<Loss> isFatal = loss -> isFirst || !loss.cause().mayBeOrderly();
    long start = now();
    allGather.start(own);
    await(
        () ->
            allGather.isDone()
                || detector.losses().stream().anyMatch(isFatal)
                || now() - start > limit.toNanos(),
        () -> {
          throw new JcclException("The thread was interrupted while it waited for other ranks.");
        });
    if (allGather.isDone()) {
      return allGather.take();
    }
    Loss loss = detector.losses().stream().filter(isFatal).findFirst().orElse(null);
    if (loss == null) {
      throw new JcclTimeoutException(
          "Connecting failed: %s fell silent for all of JCCL_CONNECT_TIMEOUT."
              .formatted(nameOf.apply(allGather.awaited())));
    }
    throw new JcclException(
        loss.cause() == Cause.GAVE_UP && loss.detail().startsWith("Connecting failed")
            ? loss.detail()
            : "Connecting failed: " + loss.describe(nameOf));
  }

  /**
   * Precedes the exchange in which ranks agree on a new communicator. Until the result is closed,
   * messages for one that is unknown here are kept.
   */
  public synchronized Creation beginCreation() {
    return new Creation(communicators.beginCreation());
  }

  /** A communicator that is being made. */
  public final class Creation implements AutoCloseable {
    private final long number;

    private Creation(long number) {
      this.number = number;
    }

    /** Returns an id that no other rank, and no other creation, offers. */
    public long id() {
      return number * Blocks.MAX_RANKS + rank;
    }

    @Override
    public void close() {
      synchronized (ControlPlane.this) {
        communicators.endCreation(number);
        flush();
      }
    }
  }

  public UserThreads threads() {
    return threads;
  }

  /** Returns who has lately held the job up, by the job's numbers. It takes no lock. */
  public Optional<Straggler> straggler() {
    return stragglers.verdict();
  }

  public boolean hasWarnedOfStraggler() {
    return stragglers.hasWarned();
  }

  public synchronized boolean isLost(int peer) {
    return detector.lost().get(peer);
  }

  /** Does {@link io.jccl.Communicator#abortAll}. */
  public synchronized void abortAll(String reason) {
    communicators.all().forEach(communicator -> communicator.abort(reason));
  }

  /** Has this rank give up. It allocates nothing, since the heap may be full. */
  public synchronized void noteCrash(Thread victim, Throwable cause) {
    if (crash == null) {
      crashedThread = victim.getName();
      crash = cause;
    }
  }

  /** Waits until the ranks of other processes have gone, and returns whether they have. */
  public synchronized boolean awaitOthers(int size, Timeout timeout) {
    long start = now();
    var isInterrupted = new AtomicBoolean();
    BooleanSupplier areGone =
        () ->
            ownLoss != null
                || IntStream.range(0, size).allMatch(r -> isLost(r) || sharesProcess.test(r));
    await(
        () -> areGone.getAsBoolean() || isInterrupted.get() || now() - start > timeout.nanos(),
        () -> isInterrupted.set(true));
    return areGone.getAsBoolean();
  }

  /** Leaves the job: in good order or, with a reason, because connecting has failed. */
  public void close(@Nullable String reason) {
    synchronized (this) {
      isClosing = true;
      detector.leave(
          new Loss(
              rank,
              reason == null ? Cause.LEFT : Cause.GAVE_UP,
              rank,
              reason == null ? "" : reason));
      flush();
      hurry(0);
    }
    Uninterruptibly.await(thread::join, () -> {});
  }

  /** Returns how long this rank has been running, which leaves out pauses of its process. */
  long now() {
    return detector.now();
  }

  @Nullable Loss ownLoss() {
    return ownLoss;
  }

  boolean isConfirmedLost(int peer) {
    return detector.isConfirmed(peer);
  }

  synchronized void add(CommunicatorProtocol communicator) {
    communicators.add(communicator);
    if (!detector.losses().isEmpty()) {
      List.copyOf(detector.losses()).forEach(communicator::noteLoss);
    }
    flush();
  }

  void remove(CommunicatorProtocol communicator) {
    communicators.remove(communicator);
    flush();
  }

  void send(int peer, long communicator, ControlMessage message) {
    if (detector.admits(peer)) {
      network.send(peer, message.encode(communicator));
    }
  }

  /** Sends what has been queued. */
  void flush() {
    network.flush();
    if (network.isBusy()) {
      hurry(CLOSING_TICK_MILLIS);
    }
  }

  /** Has the next tick come within so many milliseconds. */
  void hurry(long millis) {
    long due = System.nanoTime() + millis * 1_000_000;
    if (due - nextTick < 0) {
      nextTick = due;
      if (!Thread.currentThread().equals(thread)) {
        network.wake();
      }
    }
  }

  /** Lets go of the lock until a condition holds. An interrupt stays set. */
  void await(BooleanSupplier condition, Runnable onInterrupt) {
    flush();
    UserThreads.State waiting = threads.current();
    waiting.beginWait();
    try {
      Uninterruptibly.await(
          () -> {
            while (!condition.getAsBoolean()) {
              wait();
            }
          },
          onInterrupt);
    } finally {
      waiting.endWait();
    }
  }

  /** Takes events to rank 0, whose file may be the only one that the user will look at. */
  void shipTrace(String events) {
    if (sharesProcess.test(0) || !detector.admits(0)) {
      trace.write(events);
    } else {
      send(0, JOB, new Trace(events));
    }
  }

  void reportCrash() {
    Throwable cause = crash;
    if (cause != null) {
      String why = "its thread %s stopped with %s".formatted(crashedThread, cause);
      // A full heap may have cut an earlier attempt short.
      communicators.all().forEach(communicator -> communicator.giveUp(why, cause));
      detector.leave(new Loss(rank, Cause.GAVE_UP, rank, why));
      crash = null;
    }
  }

  private void run() {
    while (true) {
      try {
        List<CommunicatorProtocol> ticked = step();
        if (ticked != null) {
          eachTick.run();
          ticked.forEach(communicator -> communicator.listener().tick());
        }
        long millis = millisToNextTick();
        if (millis < 0) {
          return;
        }
        network.await(millis);
      } catch (IOException | RuntimeException | Error e) {
        // Without this thread no deadline holds, so it goes on.
        noteCrash(thread, e);
        LockSupport.parkNanos(BUSY_TICK_MILLIS * 1_000_000);
        if (hasEnded()) {
          return;
        }
      }
    }
  }

  /** Does all that can be done now. Returns the communicators if a tick was due, and else null. */
  private synchronized @Nullable List<CommunicatorProtocol> step() {
    notifyAll();
    reportCrash();
    network.poll();
    List<CommunicatorProtocol> ticked = null;
    long clock = System.nanoTime();
    if (clock - nextTick >= 0) {
      nextTick = clock + IDLE_TICK_MILLIS * 1_000_000;
      ticked = communicators.all();
      tick(clock, ticked);
    }
    detector.flush();
    flush();
    return ticked;
  }

  private void tick(long clock, List<CommunicatorProtocol> all) {
    detector.tick(clock);
    long millis = IDLE_TICK_MILLIS;
    long latestWait = -1;
    for (int i = 0; i < all.size(); i++) {
      millis = Math.min(millis, all.get(i).tick(now()));
      latestWait = Math.max(latestWait, all.get(i).latestWait());
    }
    hangs.tick(now(), latestWait < 0 ? OptionalLong.empty() : OptionalLong.of(latestWait));
    stragglers.tick(now());
    threads.forgetEnded();
    hurry(hangs.isBusy() ? Math.min(millis, BUSY_TICK_MILLIS) : millis);
  }

  /** Returns a negative number once the thread may end. */
  private synchronized long millisToNextTick() {
    return hasEnded() ? -1 : Math.max(1, Math.ceilDiv(nextTick - System.nanoTime(), 1_000_000));
  }

  /** A rank that is out stays until its peers have hung up, and so have heard it. */
  private synchronized boolean hasEnded() {
    if (ownLoss == null || (!network.tryToClose() && System.nanoTime() - leftAt < LINGER_NANOS)) {
      return false;
    }
    network.hangUpAll();
    if (isClosing) {
      network.close();
    }
    return isClosing;
  }

  private void noteLoss(Loss loss) {
    if (loss.rank() == rank) {
      ownLoss = loss;
      leftAt = System.nanoTime();
    }
    communicators.all().forEach(communicator -> communicator.noteLoss(loss));
    hurry(BUSY_TICK_MILLIS);
  }

  private void receive(int peer, long communicator, ControlMessage message) {
    boolean counts = detector.receive(peer, message);
    switch (message) {
      case Trace(String events) -> trace.write(events);
      case Heartbeat _, Lost _ -> {}
      case ControlMessage _ when !counts -> {}
      case ControlMessage _ when communicator == STRAGGLERS ->
          stragglers.receive(peer, message, now());
      case ControlMessage _ when communicator != JOB ->
          communicators.deliver(peer, communicator, message);
      case Gathered values -> allGather.receive(peer, values);
      default -> {
        hangs.receive(peer, message);
        hurry(BUSY_TICK_MILLIS);
      }
    }
  }

  private final class Events
      implements ControlNetwork.Events, FailureDetector.Network, HangDetector.Rank {
    @Override
    public void receive(int peer, byte[] message) {
      var in = new Message.Reader(message);
      ControlPlane.this.receive(peer, in.number(), ControlMessage.read(in));
    }

    @Override
    public void unreachable(int peer, Cause cause, String detail) {
      detector.noteUnreachable(peer, cause, detail);
    }

    @Override
    public void starved(IOException cause) {
      detector.leave(
          new Loss(rank, Cause.GAVE_UP, rank, "it cannot open a socket: " + cause.getMessage()));
    }

    @Override
    public void send(int peer, ControlMessage message) {
      network.send(peer, message.encode(JOB));
    }

    @Override
    public void disconnect(int peer, ControlMessage last) {
      network.disconnect(peer, last.encode(JOB));
    }

    @Override
    public Optional<RankWaits> waits(long stalledNanos) {
      return communicators.waits(threads, stalledNanos >= SLEEPERS_NANOS);
    }

    @Override
    public void failWaits(Deadlock deadlock) {
      communicators.all().forEach(communicator -> communicator.failWaits(deadlock));
    }
  }
}
