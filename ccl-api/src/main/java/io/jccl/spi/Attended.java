package io.jccl.spi;

import io.jccl.Request;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A request whose timeout runs only while a thread waits for it. */
public interface Attended extends Request {
  /** Starts the clock, and returns what stops it. */
  Runnable attend();

  /**
   * Does {@link #toCompletableFuture}, given a future of the request's end. Dependents may make
   * calls, so they must not run on the thread that ends it.
   */
  default CompletableFuture<@Nullable Void> futureAfter(CompletableFuture<Boolean> end) {
    return end.<@Nullable Void>thenApplyAsync(
        _ -> {
          await();
          return null;
        },
        Thread::startVirtualThread);
  }
}
