package io.jccl;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An asynchronous call in flight. Any thread may use it. Once it has ended, in success or failure,
 * JCCL no longer touches the call's buffers.
 */
public interface Request {
  /**
   * Waits until the call has ended. An interrupt fails the communicator and leaves the thread's
   * interrupt status set.
   *
   * @throws JcclException if the call failed
   */
  void await();

  /**
   * Does {@link #await()} for a time at most, and returns whether the call has ended. If it has
   * not, it goes on, and nothing fails.
   */
  default boolean await(Duration limit) {
    return Requests.await(this, limit);
  }

  /**
   * Returns a future that ends as {@link #await()} would, and so within the call's timeout. What
   * depends on it runs on a thread that may block. Cancelling it leaves the call alone.
   */
  default CompletableFuture<@Nullable Void> toCompletableFuture() {
    return CompletableFuture.<@Nullable Void>supplyAsync(
        () -> {
          await();
          return null;
        },
        Thread::startVirtualThread);
  }

  /** Returns whether the call has ended, so that {@link #await()} would not wait. */
  boolean isDone();

  /** Waits until all have ended, and then throws the failure of the first that has one. */
  static void awaitAll(Collection<? extends Request> requests) {
    Requests.awaitAll(requests);
  }

  /**
   * Waits until one has ended, and returns it or throws its failure.
   *
   * @throws IllegalArgumentException if there are none
   */
  static <R extends Request> R awaitAny(Collection<R> requests) {
    R first = Requests.ended(requests).getFirst();
    first.await();
    return first;
  }

  /** Does {@link #awaitAny}, and returns all that have ended or throws the first failure. */
  static <R extends Request> List<R> awaitSome(Collection<R> requests) {
    List<R> ended = Requests.ended(requests);
    awaitAll(ended);
    return ended;
  }
}
