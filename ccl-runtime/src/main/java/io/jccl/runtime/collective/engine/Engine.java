package io.jccl.runtime.collective.engine;

import io.jccl.JcclException;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Puts one rank's calls in order. A blocking call runs on its caller's thread, after any that are
 * pending; an asynchronous one joins the request queue.
 */
public final class Engine {
  private final int rank;
  private final int size;
  private final Journal journal;
  private final Supervisor supervisor;
  private final CallRunner runner;
  private final OwnershipLock ownership = new OwnershipLock();
  private final RequestQueue queue;
  private @Nullable AsyncRequest latest;
  private long lastIssuer;

  /** Takes the threads that run asynchronous calls. */
  public Engine(Journal journal, Supervisor supervisor, CallRunner runner, Executor pool) {
    this.rank = supervisor.ranks().rank();
    this.size = supervisor.ranks().size();
    this.journal = journal;
    this.supervisor = supervisor;
    this.runner = runner;
    this.queue = new RequestQueue(ownership, runner, supervisor, pool);
  }

  /** Returns a call for blocking use, which can be filled in again and again. */
  Call newBlockingCall() {
    return new Call(rank, size, false);
  }

  /** Starts a blocking call, which the caller fills in, runs or refuses, and then ends. */
  void beginBlocking() {
    if (!ownership.tryBoth()) {
      ownership.issue();
      if (latest != null) {
        latest.settle();
      }
      ownership.drive();
    }
    if (latest != null) {
      queue.runUntil(null);
      latest = null;
    }
  }

  void run(Call call, CallPlan plan) {
    long sequence = enter(call, plan.shape());
    if (!runner.run(call, plan, null, sequence, journal.fingerprint())) {
      throw supervisor.exceptionFor(call.kind(), sequence);
    }
  }

  void endBlocking() {
    ownership.releaseBoth();
  }

  /** Starts an asynchronous call, which the caller fills in, submits or refuses, and then ends. */
  Call beginAsync() {
    ownership.issue();
    return new Call(rank, size, true);
  }

  Request submit(Call call, CallPlan plan) {
    long sequence = enter(call, plan.shape());
    if (!supervisor.allows(sequence)) {
      throw supervisor.exceptionFor(call.kind(), sequence);
    }
    Request request = enqueue(call, plan, null, sequence);
    queue.wake();
    return request;
  }

  /**
   * Submits a device call. Even one that cannot succeed has its place in the order, and is
   * cancelled there.
   *
   * @param awaited whether the caller will await it at once, and so can run it itself
   */
  Request submit(Call call, CallPlan plan, DeviceOperation operation, boolean awaited) {
    CallKind kind = call.kind();
    long sequence = enter(call, plan.shape() | (operation.isCaptured() ? Signature.CAPTURED : 0));
    Request request = enqueue(call, plan, operation, sequence);
    if (!supervisor.allows(sequence)) {
      queue.wake();
      throw supervisor.exceptionFor(kind, sequence);
    }
    if (!awaited) {
      queue.wake();
    }
    try {
      operation.launch(request, sequence, journal.fingerprint());
    } catch (RuntimeException e) {
      throw giveUp(kind, sequence, e);
    }
    return request;
  }

  /** Fails the communicator because the GPU cannot take a call, and returns what to throw. */
  JcclException giveUp(CallKind kind, long sequence, RuntimeException cause) {
    supervisor.giveUp("in call #%s, %s".formatted(sequence, cause.getMessage()), cause);
    return supervisor.exceptionFor(kind, sequence);
  }

  Supervisor supervisor() {
    return supervisor;
  }

  long nextCall() {
    return journal.entered() + 1;
  }

  void endAsync() {
    ownership.stopIssuing();
  }

  /** Gives a call with a bad argument its place in the order, and returns what to throw. */
  IllegalArgumentException refuse(Call call, Object kind, IllegalArgumentException reason) {
    String message = kind + ": " + reason.getMessage();
    long sequence = journal.refuse(message);
    if (call.isAsynchronous()) {
      enqueue(call, null, null, sequence);
      queue.wake();
    } else {
      runner.skip(sequence);
    }
    return new IllegalArgumentException(message + ".");
  }

  /** Likewise for a call that was checked before its turn. */
  IllegalArgumentException refuseInTurn(Object name, IllegalArgumentException reason) {
    Call call = beginAsync();
    try {
      return refuse(call, name, reason);
    } finally {
      endAsync();
    }
  }

  /** Puts something with nothing to run into the order and the fingerprint. A call must follow. */
  void mark(CallKind kind, long count, long hash) {
    Call call = beginAsync();
    try {
      long sequence = journal.enter(Signature.shapeOf(kind), count, hash);
      enqueue(call, null, null, sequence);
    } finally {
      endAsync();
    }
  }

  int size() {
    return size;
  }

  public boolean isClosed() {
    return ownership.isClosed();
  }

  public void requireOpen() {
    if (isClosed()) {
      throw new IllegalStateException("The communicator is closed.");
    }
  }

  /** Does the network's background work, unless a call is running. */
  public void progress() {
    if (ownership.tryDrive()) {
      try {
        runner.progress();
      } finally {
        queue.stopDriving();
      }
    }
  }

  /** Finishes what is pending, closes with the other ranks, and frees the executor. */
  public void close(Runnable finishMessages, Runnable thenFree) {
    if (ownership.isClosed()) {
      return;
    }
    beginBlocking();
    try {
      // Transports may still have work to do for peers that are behind.
      ownership.stopDriving();
      supervisor.close(finishMessages);
    } finally {
      ownership.drive();
      ownership.close();
      try {
        runner.close();
      } finally {
        thenFree.run();
      }
    }
  }

  private long enter(Call call, long shape) {
    if (Thread.currentThread().threadId() != lastIssuer) {
      lastIssuer = Thread.currentThread().threadId();
      var _ = supervisor.threads().current();
    }
    return journal.enter(Signature.withRoot(shape, call.root()), call.count(), call.countsHash());
  }

  private Request enqueue(
      Call call, @Nullable CallPlan plan, @Nullable DeviceOperation operation, long sequence) {
    var request =
        new AsyncRequest(queue, supervisor, call, plan, operation, sequence, journal.fingerprint());
    latest = request;
    queue.add(request);
    return request;
  }
}
