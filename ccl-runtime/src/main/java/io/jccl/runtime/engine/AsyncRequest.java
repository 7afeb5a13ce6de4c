package io.jccl.runtime.engine;

import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Waits;
import io.jccl.runtime.route.Route;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A call that waits in the {@link Backlog} for a driver. */
final class AsyncRequest implements Request {
  private final Backlog backlog;
  private final Supervisor supervisor;
  private final Call call;

  /** Null for a refused call. */
  private final @Nullable Route route;

  private final @Nullable DeviceOperation operation;
  private final long sequence;
  private final long fingerprint;
  private final CountDownLatch ended = new CountDownLatch(1);
  private boolean succeeded;

  AsyncRequest(
      Backlog backlog,
      Supervisor supervisor,
      Call call,
      @Nullable Route route,
      @Nullable DeviceOperation operation,
      long sequence,
      long fingerprint) {
    this.backlog = backlog;
    this.supervisor = supervisor;
    this.call = call;
    this.route = route;
    this.operation = operation;
    this.sequence = sequence;
    this.fingerprint = fingerprint;
  }

  @Override
  public void await() {
    settle();
    if (!succeeded) {
      throw supervisor.exceptionFor(call.verb(), sequence);
    }
  }

  @Override
  public boolean isDone() {
    return ended.getCount() == 0;
  }

  /** Waits for the end, whatever it is, and does the work itself if nobody else is at it. */
  void settle() {
    if (!isDone()) {
      backlog.helpUntil(this);
    }
    if (!isDone()) {
      Waits.despiteInterrupts(
          ended::await,
          () -> supervisor.giveUp("it was interrupted in call #" + sequence + ".", null));
    }
  }

  void runOn(Driver driver) {
    try {
      if (route == null) {
        driver.skip(sequence);
      } else {
        succeeded = driver.run(call, route, operation, sequence, fingerprint);
      }
    } finally {
      call.end();
      ended.countDown();
    }
  }
}
