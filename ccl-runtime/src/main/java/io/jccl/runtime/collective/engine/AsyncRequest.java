package io.jccl.runtime.collective.engine;

import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Uninterruptibly;
import io.jccl.spi.Attended;
import io.jccl.spi.HelperSupport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A call that waits in the {@link RequestQueue} for a driver. */
final class AsyncRequest implements Attended {
  private final RequestQueue queue;
  private final Supervisor supervisor;
  private final Call call;

  /** Null for a call with nothing to run, such as a refused one. */
  private final @Nullable CallPlan plan;

  private final @Nullable DeviceOperation operation;
  private final long sequence;
  private final long fingerprint;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final CompletableFuture<Boolean> end = new CompletableFuture<>();
  private boolean succeeded;

  AsyncRequest(
      RequestQueue queue,
      Supervisor supervisor,
      Call call,
      @Nullable CallPlan plan,
      @Nullable DeviceOperation operation,
      long sequence,
      long fingerprint) {
    this.queue = queue;
    this.supervisor = supervisor;
    this.call = call;
    this.plan = plan;
    this.operation = operation;
    this.sequence = sequence;
    this.fingerprint = fingerprint;
  }

  @Override
  public void await() {
    settle();
    if (!succeeded) {
      throw supervisor.exceptionFor(call.kind(), sequence);
    }
  }

  @Override
  public boolean isDone() {
    return ended.getCount() == 0;
  }

  @Override
  public CompletableFuture<@Nullable Void> toCompletableFuture() {
    return futureAfter(end);
  }

  @Override
  public Runnable attend() {
    return supervisor.threads().waiting(null)::close;
  }

  /** Waits for the end, whatever it is, and does the work itself if nobody else is at it. */
  void settle() {
    if (!isDone()) {
      queue.helpUntil(this);
    }
    if (!isDone()) {
      try (HelperSupport.Scope _ = supervisor.threads().waiting(null)) {
        Uninterruptibly.await(
            ended::await,
            () -> supervisor.giveUp("it was interrupted in call #" + sequence + ".", null));
      }
    }
  }

  void runOn(CallRunner runner) {
    try {
      if (plan == null) {
        runner.skip(sequence);
      } else {
        succeeded = runner.run(call, plan, operation, sequence, fingerprint);
      }
    } finally {
      call.end();
      ended.countDown();
      end.complete(succeeded);
    }
  }
}
