package io.jccl.runtime.collective.engine;

import io.jccl.spi.Backoff;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The two roles on a communicator, each held by one thread at a time: issuing a call, and driving
 * the executor. They share a word, so that a blocking call takes both in one step.
 */
final class OwnershipLock {
  private static final int ISSUING = 1;
  private static final int DRIVING = 2;
  private static final int CLOSED = 4;
  private static final VarHandle STATE = stateHandle();

  private volatile int state;

  boolean tryBoth() {
    return STATE.compareAndSet(this, 0, ISSUING | DRIVING);
  }

  void releaseBoth() {
    STATE.setRelease(this, 0);
  }

  /** Takes the role of issuer, for which nobody should have to wait. */
  void issue() {
    if (!tryTake(ISSUING)) {
      throw new IllegalStateException(
          isClosed()
              ? "The communicator is closed."
              : "Another thread is in a call on this communicator. Threads that communicate at"
                  + " the same time need a communicator each; see duplicate().");
    }
  }

  void stopIssuing() {
    STATE.getAndBitwiseAnd(this, ~ISSUING);
  }

  boolean tryDrive() {
    return tryTake(DRIVING);
  }

  /** Takes the role of driver from someone who is about to give it up. */
  void drive() {
    if (!tryDrive()) {
      Backoff.until(this::tryDrive);
    }
  }

  boolean isDriven() {
    return (state & DRIVING) != 0;
  }

  void stopDriving() {
    STATE.getAndBitwiseAnd(this, ~DRIVING);
  }

  /** Keeps both roles, which the caller holds, for good. */
  void close() {
    state = ISSUING | DRIVING | CLOSED;
  }

  boolean isClosed() {
    return (state & CLOSED) != 0;
  }

  private boolean tryTake(int role) {
    for (int seen = state; (seen & role) == 0; seen = state) {
      if (STATE.compareAndSet(this, seen, seen | role)) {
        return true;
      }
    }
    return false;
  }

  private static VarHandle stateHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(OwnershipLock.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
