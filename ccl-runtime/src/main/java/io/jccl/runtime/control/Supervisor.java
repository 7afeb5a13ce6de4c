package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.runtime.control.LaunchLog.Replay;
import io.jccl.runtime.control.Notice.Answer;
import io.jccl.runtime.control.Notice.Closing;
import io.jccl.runtime.control.Notice.Departed;
import io.jccl.runtime.control.Notice.Ended;
import io.jccl.runtime.control.Notice.Failed;
import io.jccl.runtime.control.Notice.Inquiry;
import io.jccl.runtime.control.Notice.Knock;
import io.jccl.runtime.control.Notice.Reached;
import io.jccl.runtime.control.Notice.Released;
import io.jccl.runtime.control.Notice.Report;
import io.jccl.runtime.control.Notice.Trace;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.rendezvous.Star;
import io.jccl.runtime.settings.Settings;
import io.jccl.spi.LinkBrokenException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that no call of one rank waits for ever. On a thread of its own it watches the clocks,
 * answers other ranks, and learns of failures. A call pays for this with one read, of {@link
 * #allows}.
 */
public final class Supervisor {
  private static final long TICK_MILLIS = 50;
  private static final long TICK_MILLIS_WHILE_CLOSING = 5;

  /** How long a suspicion waits for a better explanation. */
  private static final long SUSPICION_NANOS = 1_000_000_000;

  private final String communicator;
  private final Star star;
  private final Journal journal;
  private final Timeline timeline;
  private final Fate fate;
  private final Clocks clocks;
  private final Switchboard switchboard;
  private final @Nullable Hub hub;
  private final IntPredicate sharesProcess;
  private final Thread thread;
  private final long closeTimeoutNanos;
  private final List<Suspicion> suspicions = new ArrayList<>();
  private final CountDownLatch mayLeave = new CountDownLatch(1);
  private final CountDownLatch mayExit = new CountDownLatch(1);
  private @Nullable Listener listener;
  private Runnable chore = () -> {};
  private boolean owesReached;
  private boolean hubHasEnded;
  private volatile boolean leaving;
  private boolean finished;
  private @Nullable Throwable crash;
  private String crashedThread = "";

  /** Whom a supervisor watches, and for how long. */
  public record Terms(
      Star star, IntPredicate sharesProcess, Duration liveness, Duration closeTimeout) {}

  /** Hears, on the supervisor's thread, of ranks that start or stop exchanging messages. */
  public interface Listener {
    void knocked(int peer, byte[] address);

    void departed(int peer);
  }

  /** A symptom, which the closing of a rank may yet explain if it has a peer. */
  private record Suspicion(Failure symptom, int peer, long since) {}

  /** Takes over the star. Nothing is watched until {@link #start}. */
  public Supervisor(String communicator, Terms terms, Journal journal, Timeline timeline) {
    this.communicator = communicator;
    this.star = terms.star;
    this.journal = journal;
    this.timeline = timeline;
    this.fate = new Fate(communicator, star.names());
    this.clocks = new Clocks(journal, new Alarms());
    this.sharesProcess = terms.sharesProcess;
    this.closeTimeoutNanos = Settings.limit(terms.closeTimeout).toNanos();
    this.switchboard = new Switchboard(star, terms.liveness);
    this.hub = star.rank() == 0 ? new Hub(star.names(), this::tellEveryone, this::tell) : null;
    this.thread = Thread.ofPlatform().daemon().name(threadName("supervisor")).unstarted(this::run);
  }

  /** Starts the thread, which also does a chore on each tick, until the rank closes. */
  public void start(Listener p2p, Runnable eachTick) {
    listener = p2p;
    chore = eachTick;
    thread.start();
  }

  /** Starts a thread whose death fails the communicator. */
  public Thread startThread(String job, Runnable work) {
    return Thread.ofPlatform()
        .daemon()
        .name(threadName(job))
        .uncaughtExceptionHandler(this::noteCrash)
        .start(work);
  }

  /** Has the next tick fail the communicator. It allocates nothing, since the heap may be full. */
  public synchronized void noteCrash(Thread victim, Throwable cause) {
    if (crash == null) {
      crashedThread = victim.getName();
      crash = cause;
    }
  }

  private String threadName(String job) {
    return "jccl-%s-%s-%s".formatted(job, communicator, star.rank());
  }

  /** Returns a rank with its host and pid, for messages. */
  public String nameOf(int rank) {
    return star.names().get(rank);
  }

  /** Returns whether a collective call can still succeed. */
  public boolean allows(long call) {
    return fate.allows(call);
  }

  public boolean hasFailed() {
    return fate.hasFailed();
  }

  /** Returns the exception for a collective call that is no longer {@link #allows allowed}. */
  public synchronized JcclException exceptionFor(Object kind, long call) {
    return fate.exceptionFor(kind, call);
  }

  /** Returns the exception for any other call, once the communicator {@link #hasFailed}. */
  public synchronized JcclException exceptionFor(Object call) {
    return fate.exceptionFor(call);
  }

  /** Returns the exception for a call that needs a peer, or any peer, that has closed. */
  public synchronized JcclException exceptionForDeparture(Object call, int peer) {
    return fate.exceptionForDeparture(call, peer);
  }

  /** Fails the communicator on all ranks, unless it has failed or ended already. */
  public synchronized void fail(Failure cause) {
    if (isWatching()) {
      // Others are told first, since this process may exit as soon as its call throws.
      shipTimeline();
      switchboard.send(new Failed(cause));
      fate.fail(cause);
      switchboard.wake();
    }
  }

  public void failForSilenceOf(int peer) {
    fail(switchboard.silence(peer));
  }

  /** Takes it that the program knows of any failure, so that {@link #close} need not throw. */
  public synchronized void acknowledge() {
    fate.acknowledge();
  }

  /** Fails the communicator because this rank cannot go on. */
  public void giveUp(String why, @Nullable Throwable cause) {
    fail(Failure.ofRank(star.rank(), nameOf(star.rank()) + " gave up: " + why, cause));
  }

  /** Fails the communicator soon, unless a failure that explains this symptom comes first. */
  public synchronized void suspect(Failure symptom, long call) {
    if (isWatching()) {
      suspicions.add(new Suspicion(symptom, -1, System.nanoTime()));
      tellHub(new Inquiry(call));
      switchboard.wake();
    }
  }

  /**
   * Does {@link #suspect} for a link of the post's, which breaks in good order if its peer closes.
   */
  public synchronized void suspectLink(LinkBrokenException broken) {
    suspicions.add(new Suspicion(symptomOf(broken), broken.peer(), System.nanoTime()));
  }

  public Failure symptomOf(LinkBrokenException broken) {
    String reason =
        "%s lost its link to %s: %s"
            .formatted(nameOf(star.rank()), nameOf(broken.peer()), broken.getMessage());
    return Failure.ofRank(broken.peer(), reason, broken);
  }

  /** Starts the clock on a wait outside a collective call, and returns what stops it. */
  public Runnable watch(Object subject, Timeout timeout) {
    Runnable stop = clocks.watch(subject, timeout);
    return timeline.isOn() ? timeline.spanUntil(subject, stop) : stop;
  }

  /** Tells a peer that this rank wants to exchange messages, and where. */
  public synchronized void knock(int peer, byte[] address) {
    if (isWatching()) {
      tellHub(new Knock(peer, address));
    }
  }

  /**
   * Finishes what a rank has under way, waits until the other ranks have finished the collective
   * calls that this one made, and stops. Rank 0 goes on while others need it.
   *
   * @throws JcclException if there is a failure of which no call has told
   */
  public void close(Runnable finish) {
    boolean known = isReported();
    try {
      finish.run();
    } catch (JcclException e) {
      if (!known) {
        reportAtClose(e);
      }
    }
    synchronized (this) {
      leaving = true;
      if (isWatching()) {
        shipTimeline();
        tellHub(new Closing(star.rank(), journal.entered(), journal.launches().endedBlocks()));
        switchboard.wake();
      }
    }
    LockSupport.unpark(thread);
    Waits.despiteInterrupts(mayLeave::await, () -> giveUp("its close was interrupted.", null));
    if (hasStopped()) {
      Waits.despiteInterrupts(thread::join, () -> {});
    }
    synchronized (this) {
      fate.reportAnythingLeft(journal.entered());
    }
  }

  /** Returns whether, after {@link #close}, no rank of another process needs this one. */
  public boolean mayExit() {
    return mayExit.getCount() == 0;
  }

  /** Waits until {@link #mayExit}, for the call timeout at most. An interrupt ends the wait. */
  public void linger() {
    try {
      if (!mayExit.await(closeTimeoutNanos, TimeUnit.NANOSECONDS)) {
        warn("has closed, and waits no longer for the ranks that have not.");
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      for (long pause = tick(); pause > 0; pause = tick()) {
        chore.run();
        switchboard.await(pause);
      }
    } catch (IOException | RuntimeException | Error e) {
      noteCrash(thread, e);
    }
    for (boolean stopped = false; !stopped || !leaving; ) {
      try {
        if (!stopped) {
          stop();
          stopped = true;
          continue;
        }
        chore.run();
      } catch (OutOfMemoryError _) {
        // Without this thread no deadline holds, so it tries again when there may be room.
      }
      LockSupport.parkNanos(TICK_MILLIS * 1_000_000);
    }
  }

  private void stop() {
    try {
      reportCrash();
      timeline.settle();
    } catch (RuntimeException | LinkageError e) {
      warn("stops with " + e);
    }
    switchboard.close();
    mayExit.countDown();
    mayLeave.countDown();
  }

  private synchronized void reportCrash() {
    if (crash != null) {
      giveUp("its thread %s stopped with %s".formatted(crashedThread, crash), crash);
    }
  }

  /** Returns the milliseconds until the next tick, or 0 if there is nothing left to watch. */
  private synchronized long tick() throws IOException {
    reportCrash();
    long now = System.nanoTime();
    switchboard.poll(now, this::route, this::lose);
    Closing closing = fate.closing();
    if (owesReached
        && closing != null
        && journal.finished() >= closing.call()
        && journal.launches().endedBlocks() >= closing.blocks()) {
      owesReached = false;
      tellHub(new Reached(closing.call(), status(closing.call())));
    }
    suspicions.removeIf(suspicion -> suspicion.peer >= 0 && fate.hasDeparted(suspicion.peer));
    if (!suspicions.isEmpty() && now - suspicions.getFirst().since >= SUSPICION_NANOS) {
      fail(suspicions.getFirst().symptom);
    }
    if (isWatching()) {
      shipTimeline();
      watchClocks(now);
    }
    if (hub != null && isWatching()) {
      hub.tick(now);
    }
    if (leaving && fate.isReleased() && isWatching()) {
      leave();
    }
    if (!isWatching()) {
      return 0;
    }
    boolean hurried = (fate.closing() != null || leaving) && !fate.isReleased();
    return hurried ? TICK_MILLIS_WHILE_CLOSING : TICK_MILLIS;
  }

  private void leave() {
    // A rank that is left alone needs the hub only to write its timeline.
    finished = hub == null || hub.open().count() <= (timeline.isOn() ? 0 : 1);
    if (hub != null && finished) {
      switchboard.send(new Ended());
    } else if (hub != null) {
      if (hub.open().allMatch(sharesProcess)) {
        mayExit.countDown();
      }
      mayLeave.countDown();
    }
  }

  private void watchClocks(long now) {
    long running = journal.finished() + 1;
    if (leaving && !fate.isReleased()) {
      clocks.tickCall(now, journal.entered(), true, closeTimeoutNanos);
    } else if (running <= journal.entered() && allows(running)) {
      clocks.tickCall(now, running, false, journal.timeoutNanos(running));
    } else {
      clocks.stopCall();
    }
    clocks.tickVigils(now);
    long endedBlocks = journal.launches().endedBlocks();
    Replay replay = journal.launches().slowReplay().orElse(null);
    clocks.tickReplay(now, replay, endedBlocks);
    if (replay != null) {
      fate.obstacleTo(replay, endedBlocks).ifPresent(this::fail);
    }
  }

  private void route(int from, Notice notice) {
    if (hub == null || notice instanceof Failed || notice instanceof Trace) {
      receive(notice);
    } else {
      hub.receive(from, notice);
    }
  }

  private void receive(Notice notice) {
    switch (notice) {
      case Failed(Failure cause) -> fail(cause);
      case Inquiry(long call) -> tellHub(new Answer(call, status(call)));
      case Report report -> clocks.receive(report);
      case Closing news when isWatching() -> {
        fate.noteClosing(news);
        owesReached = true;
      }
      case Departed(List<Integer> ranks) -> ranks.forEach(this::noteDeparture);
      case Knock(int peer, byte[] address) when listener != null -> listener.knocked(peer, address);
      case Released _ when isWatching() -> fate.release();
      case Ended _ -> hubHasEnded = true;
      case Trace(String events) -> timeline.write(events);
      default -> {}
    }
  }

  private void noteDeparture(int rank) {
    if (rank != star.rank() && listener != null) {
      fate.noteDeparture(rank);
      listener.departed(rank);
    }
  }

  private void lose(int peer, Failure cause) {
    if (hub == null ? hubHasEnded : hub.mayBeGone(peer)) {
      switchboard.drop(peer);
    } else {
      fail(cause);
    }
  }

  private void shipTimeline() {
    if (timeline.isOn()) {
      timeline.drain(hub == null ? events -> switchboard.send(new Trace(events)) : timeline::write);
    }
  }

  private Status status(long upTo) {
    return journal.status(upTo, clocks.activity(leaving));
  }

  private void tellHub(Notice notice) {
    if (hub == null) {
      switchboard.send(notice);
    } else {
      hub.receive(0, notice);
    }
  }

  private void tellEveryone(Notice notice) {
    if (!(notice instanceof Failed)) {
      switchboard.send(notice);
    }
    receive(notice);
  }

  private void tell(int rank, Notice notice) {
    if (rank == 0) {
      receive(notice);
    } else {
      switchboard.send(rank, notice);
    }
  }

  private void warn(String warning) {
    System.getLogger("io.jccl")
        .log(
            Level.WARNING,
            "On \"%s\", %s %s".formatted(communicator, nameOf(star.rank()), warning));
  }

  private synchronized boolean isReported() {
    return fate.isReported();
  }

  private synchronized void reportAtClose(JcclException exception) {
    fate.reportAtClose(exception);
  }

  private synchronized boolean hasStopped() {
    return !isWatching();
  }

  private boolean isWatching() {
    return !fate.hasFailed() && !finished;
  }

  private final class Alarms implements Clocks.Alarms {
    @Override
    public void inquire(long call) {
      tellHub(new Inquiry(call));
    }

    @Override
    public void warn(String warning) {
      Supervisor.this.warn(warning);
    }

    @Override
    public void timeOut(String reason) {
      fail(Failure.timeout(nameOf(star.rank()) + " " + reason));
    }
  }
}
