package io.jccl;

import io.jccl.spi.Attended;
import io.jccl.spi.Backoff;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Waits for several requests, of any communicators. */
final class Requests {
  private Requests() {}

  static void awaitAll(Collection<? extends Request> requests) {
    RuntimeException first = null;
    for (Request request : requests) {
      try {
        request.await();
      } catch (RuntimeException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }

  /** Returns those that have ended, once there is one. */
  static <R extends Request> List<R> ended(Collection<R> requests) {
    if (requests.isEmpty()) {
      throw new IllegalArgumentException("There is no request to wait for.");
    }
    List<Runnable> clocks =
        requests.stream()
            .filter(Attended.class::isInstance)
            .map(request -> ((Attended) request).attend())
            .toList();
    try {
      for (long start = System.nanoTime(); ; Backoff.pause(System.nanoTime() - start)) {
        List<R> ended = requests.stream().filter(Request::isDone).toList();
        if (!ended.isEmpty()) {
          return ended;
        }
        if (Thread.currentThread().isInterrupted()) {
          requests.iterator().next().await();
        }
      }
    } finally {
      clocks.forEach(Runnable::run);
    }
  }

  static boolean await(Request request, Duration limit) {
    long start = System.nanoTime();
    long nanos = TimeUnit.NANOSECONDS.convert(limit);
    Thread thread = Thread.currentThread();
    Backoff.until(
        () -> request.isDone() || thread.isInterrupted() || System.nanoTime() - start >= nanos);
    if (!request.isDone() && !thread.isInterrupted()) {
      return false;
    }
    request.await();
    return true;
  }
}
