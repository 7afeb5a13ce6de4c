package io.jccl.runtime.control;

import io.jccl.JcclException;
import io.jccl.runtime.control.ControlMessage.Data;
import io.jccl.runtime.observe.Timeline;
import io.jccl.spi.Backoff;
import io.jccl.spi.LinkBrokenException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's interface to its {@link ControlPlane}, which sees to it that no call waits for
 * ever. A call pays for this with one read, of {@link #allows}. Safe for many threads.
 */
public final class Supervisor {
  /** Fingerprints nearer than this differ by a count; any others differ by chance, and widely. */
  private static final long LARGEST_COUNT = 1L << 46;

  /** How long a close waits for all ranks to close too, which takes no control message. */
  private static final long TOGETHER_NANOS = 10_000_000;

  private final ControlPlane control;
  private final CommunicatorProtocol protocol;
  private final CommunicatorState state;
  private final Timeline timeline;
  private @Nullable Supervisor parent;

  /**
   * What sets a communicator apart.
   *
   * @param id the same on all its ranks, and on no other communicator of the job
   * @param isOnOneNode whether its ranks share memory
   */
  public record Terms(
      long id, String name, RankMap ranks, boolean isOnOneNode, Timeout closeTimeout) {}

  /** The rest of a communicator. Only {@link #tick} is called without the control lock. */
  public interface Listener {
    /** Takes what a peer has passed to {@link Supervisor#send}. */
    void receive(int peer, int channel, byte[] bytes);

    void departed(int peer);

    void failed();

    /**
     * Shows the other ranks, in shared memory, a word for the point at which this one closes.
     * Returns whether all show the same.
     */
    boolean closesWithAll(long point);

    /** Does background work, and must not wait. */
    void tick();

    /** Returns a number that grows as data moves. */
    long traffic();

    List<Frames> frames();
  }

  /** Nothing is watched until {@link #start}. */
  public Supervisor(ControlPlane control, Terms terms, Journal journal, Timeline timeline) {
    this.control = control;
    this.timeline = timeline;
    this.protocol = new CommunicatorProtocol(control, terms, journal, timeline);
    this.state = protocol.state;
  }

  public void start(Listener listener) {
    protocol.setListener(listener);
    control.add(protocol);
  }

  public RankMap ranks() {
    return protocol.ranks;
  }

  public String name() {
    return state.name();
  }

  public void rename(String name) {
    state.rename(name);
  }

  public UserThreads threads() {
    return control.threads();
  }

  public Agreement agreement() {
    return protocol.agreement;
  }

  /** Has another communicator fail whenever this one does. */
  public void adopt(Supervisor helper) {
    synchronized (control) {
      helper.parent = this;
      protocol.helpers.add(helper.protocol);
      state.cause().ifPresent(helper.protocol::fail);
    }
  }

  /** Starts a thread whose death fails the communicator. */
  public Thread startThread(String job, Runnable work) {
    return Thread.ofPlatform()
        .daemon()
        .name("jccl-" + job + "-" + name() + "-" + ranks().rank())
        .uncaughtExceptionHandler(this::noteCrash)
        .start(work);
  }

  /** Has the next tick fail the communicator. It allocates nothing, since the heap may be full. */
  public void noteCrash(Thread victim, Throwable cause) {
    synchronized (control) {
      protocol.noteCrash(victim, cause);
    }
  }

  /** Returns a rank with its host and pid, for messages. */
  public String nameOf(int rank) {
    return ranks().nameOf(rank);
  }

  /** Returns whether a collective call can still succeed. */
  public boolean allows(long call) {
    return state.allows(call);
  }

  public boolean hasFailed() {
    return state.hasFailed();
  }

  /** Does {@link io.jccl.Communicator#failure}. */
  public Optional<JcclException> failure() {
    synchronized (control) {
      return hasFailed() ? Optional.of(state.exceptionFor("a call")) : Optional.empty();
    }
  }

  /** Returns the exception for a collective call that is no longer {@link #allows allowed}. */
  public JcclException exceptionFor(Object kind, long call) {
    synchronized (control) {
      return state.exceptionFor(kind, call);
    }
  }

  /** Returns the exception for any other call, once the communicator {@link #hasFailed}. */
  public JcclException exceptionFor(Object call) {
    synchronized (control) {
      return state.exceptionFor(call);
    }
  }

  /** Returns the exception for a call that needs a peer, or any peer, that has closed. */
  public JcclException exceptionForDeparture(Object call, int peer) {
    synchronized (control) {
      return state.exceptionForDeparture(call, peer);
    }
  }

  /** Fails the communicator on all ranks, unless it has failed or is closed already. */
  public void fail(Failure cause) {
    synchronized (control) {
      protocol.fail(cause);
    }
  }

  /** Does {@link io.jccl.Communicator#abort}. */
  public void abort(String reason) {
    synchronized (control) {
      protocol.abort(reason);
    }
  }

  /** Fails the communicator because this rank cannot go on. */
  public void giveUp(String why, @Nullable Throwable cause) {
    synchronized (control) {
      protocol.giveUp(why, cause);
    }
  }

  /**
   * Reports a frame that does not belong to this rank's call. The two counts are what is left of
   * the headers, without the call's fingerprint.
   */
  public void reportMismatch(long call, int peer, long expectedCount, long foundCount) {
    String self = nameOf(ranks().rank());
    if (foundCount >= 0 && foundCount < LARGEST_COUNT) {
      fail(
          Failure.mismatch(
              "in call #%s, %s sends %s elements to %s, which expects %s. The counts must agree."
                  .formatted(call, nameOf(peer), foundCount, self, expectedCount)));
    } else {
      String reason =
          "%s and %s made different calls, in #%s or before.".formatted(self, nameOf(peer), call);
      suspect(Failure.mismatch(reason), call);
    }
  }

  /**
   * Fails the communicator soon, unless a failure that explains a call's broken link comes first.
   */
  public void suspectLink(LinkBrokenException broken, long call) {
    suspect(symptomOf(broken), call);
  }

  /** Likewise for a link outside any call, which breaks in good order if its peer closes. */
  public void suspectLink(LinkBrokenException broken) {
    synchronized (control) {
      protocol.suspect(symptomOf(broken), () -> state.departed().get(broken.peer()));
    }
  }

  /** Starts the clock on a wait outside a collective call, and returns what stops it. */
  public Runnable watch(Waiting subject, Timeout timeout) {
    Runnable stop = protocol.clocks.watch(subject, timeout);
    return timeline.isOn() ? timeline.spanUntil(subject, stop) : stop;
  }

  /** Sends bytes to a peer's {@link Listener}, in order. */
  public void send(int peer, int channel, byte[] bytes) {
    synchronized (control) {
      protocol.send(peer, new Data(channel, bytes));
      control.flush();
    }
  }

  /**
   * Finishes what a rank has under way, waits until the other ranks have finished the collective
   * calls that this one made, and stops.
   *
   * @throws JcclException if there is a failure of which no call has told
   */
  public void close(Runnable finish) {
    JcclException unfinished = null;
    boolean wasReported = isReported();
    try {
      finish.run();
    } catch (JcclException e) {
      unfinished = wasReported ? null : e;
    } catch (RuntimeException | Error e) {
      noteCrash(Thread.currentThread(), e);
    }
    long start = System.nanoTime();
    for (long waited = 0; waited < TOGETHER_NANOS && mayCloseTogether(); ) {
      Backoff.pause(waited);
      waited = System.nanoTime() - start;
    }
    synchronized (control) {
      try {
        if (!protocol.hasClosedTogether()) {
          protocol.beginClose();
          control.await(
              () -> state.isReleased() || state.hasFailed(),
              () -> protocol.giveUp("its close was interrupted.", null));
        }
        protocol.endClose();
      } finally {
        control.remove(protocol);
        if (parent != null) {
          parent.protocol.helpers.remove(protocol);
        }
      }
      if (unfinished != null) {
        throw unfinished;
      }
      if (!isReported()) {
        state.reportAnythingLeft(protocol.journal.entered());
      }
    }
  }

  /** Returns whether the communicator that has adopted this one has told of its failure. */
  public boolean isReportedByParent() {
    synchronized (control) {
      return parent != null && parent.isReported();
    }
  }

  private boolean mayCloseTogether() {
    synchronized (control) {
      control.reportCrash();
      return protocol.tryToCloseTogether();
    }
  }

  private boolean isReported() {
    synchronized (control) {
      return state.isReported() || isReportedByParent();
    }
  }

  private void suspect(Failure symptom, long call) {
    synchronized (control) {
      protocol.suspect(symptom, () -> false);
      protocol.inquire(call);
      control.flush();
    }
  }

  private Failure symptomOf(LinkBrokenException broken) {
    String reason =
        "%s lost its link to %s: %s"
            .formatted(nameOf(ranks().rank()), nameOf(broken.peer()), broken.getMessage());
    return Failure.ofRank(broken.peer(), reason, broken);
  }
}
