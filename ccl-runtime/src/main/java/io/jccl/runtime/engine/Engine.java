package io.jccl.runtime.engine;

import io.jccl.JcclException;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.call.Verb;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.route.Route;
import org.jspecify.annotations.Nullable;

/**
 * Puts one rank's calls in order. A blocking call runs on its caller's thread, after any that are
 * pending; an asynchronous one joins the backlog.
 */
public final class Engine {
  private final int rank;
  private final int size;
  private final Journal journal;
  private final Supervisor supervisor;
  private final Driver driver;
  private final Turns turns = new Turns();
  private final Backlog backlog;
  private @Nullable AsyncRequest latest;

  public Engine(int rank, int size, Journal journal, Supervisor supervisor, Driver driver) {
    this.rank = rank;
    this.size = size;
    this.journal = journal;
    this.supervisor = supervisor;
    this.driver = driver;
    this.backlog = new Backlog(turns, driver, supervisor);
  }

  /** Returns a call for blocking use, which can be filled in again and again. */
  Call newBlockingCall() {
    return new Call(rank, size, false);
  }

  /** Starts a blocking call, which the caller fills in, runs or refuses, and then ends. */
  void beginBlocking() {
    if (!turns.tryBoth()) {
      turns.issue();
      if (latest != null) {
        latest.settle();
      }
      turns.drive();
    }
    if (latest != null) {
      backlog.runUntil(null);
      latest = null;
    }
  }

  void run(Call call, Route route) {
    long sequence = enter(call, route.shape());
    if (!driver.run(call, route, null, sequence, journal.fingerprint())) {
      throw supervisor.exceptionFor(call.verb(), sequence);
    }
  }

  void endBlocking() {
    turns.releaseBoth();
  }

  /** Starts an asynchronous call, which the caller fills in, submits or refuses, and then ends. */
  Call beginAsync() {
    turns.issue();
    return new Call(rank, size, true);
  }

  Request submit(Call call, Route route) {
    long sequence = enter(call, route.shape());
    if (!supervisor.allows(sequence)) {
      throw supervisor.exceptionFor(call.verb(), sequence);
    }
    Request request = enqueue(call, route, null, sequence);
    backlog.wake();
    return request;
  }

  /**
   * Submits a device call. Even one that cannot succeed takes its turn, to be cancelled in it.
   *
   * @param awaited whether the caller will await it at once, and so can run it itself
   */
  Request submit(Call call, Route route, DeviceOperation operation, boolean awaited) {
    Verb verb = call.verb();
    long sequence = enter(call, route.shape() | (operation.isCaptured() ? Signature.CAPTURED : 0));
    Request request = enqueue(call, route, operation, sequence);
    if (!supervisor.allows(sequence)) {
      backlog.wake();
      throw supervisor.exceptionFor(verb, sequence);
    }
    if (!awaited) {
      backlog.wake();
    }
    try {
      operation.launch(request, sequence, journal.fingerprint());
    } catch (RuntimeException e) {
      throw giveUp(verb, sequence, e);
    }
    return request;
  }

  /** Fails the communicator because the GPU cannot take a call, and returns what to throw. */
  JcclException giveUp(Verb verb, long sequence, RuntimeException cause) {
    supervisor.giveUp("in call #%s, %s".formatted(sequence, cause.getMessage()), cause);
    return supervisor.exceptionFor(verb, sequence);
  }

  long nextCall() {
    return journal.entered() + 1;
  }

  void endAsync() {
    turns.stopIssuing();
  }

  /** Gives a call with a bad argument its turn, and returns what to throw. */
  IllegalArgumentException refuse(Call call, Verb verb, IllegalArgumentException reason) {
    String message = verb + ": " + reason.getMessage();
    long sequence = journal.refuse(message);
    if (call.isAsynchronous()) {
      enqueue(call, null, null, sequence);
      backlog.wake();
    } else {
      driver.skip(sequence);
    }
    return new IllegalArgumentException(message + ".");
  }

  public boolean isClosed() {
    return turns.isClosed();
  }

  public void requireOpen() {
    if (isClosed()) {
      throw new IllegalStateException("The communicator is closed.");
    }
  }

  /** Does an idle rank's chores, if it is idle. */
  public void tidy() {
    if (turns.tryDrive()) {
      try {
        driver.tidy();
      } finally {
        backlog.stopDriving();
      }
    }
  }

  /** Finishes what is pending, takes leave of the other ranks, and frees the executor. */
  public void close(Runnable finishMessages, Runnable thenFree) {
    if (turns.isClosed()) {
      return;
    }
    beginBlocking();
    try {
      // Transports may still have chores to do for peers that are behind.
      turns.stopDriving();
      supervisor.close(finishMessages);
    } finally {
      turns.drive();
      turns.close();
      backlog.wake();
      driver.close();
      thenFree.run();
    }
  }

  private long enter(Call call, long shape) {
    return journal.enter(Signature.withRoot(shape, call.root()), call.count(), call.countsHash());
  }

  private Request enqueue(
      Call call, @Nullable Route route, @Nullable DeviceOperation operation, long sequence) {
    var request =
        new AsyncRequest(
            backlog, supervisor, call, route, operation, sequence, journal.fingerprint());
    latest = request;
    backlog.add(request);
    return request;
  }
}
