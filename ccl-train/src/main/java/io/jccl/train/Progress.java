package io.jccl.train;

import io.jccl.DeviceEvent;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Which buckets of a step have been reduced or, on a GPU, the events after which they have. */
final class Progress {
  private final List<CompletableFuture<Optional<DeviceEvent>>> reduced;

  Progress(int buckets) {
    this.reduced =
        Stream.generate(CompletableFuture<Optional<DeviceEvent>>::new).limit(buckets).toList();
  }

  void advance(int bucket, Optional<DeviceEvent> event) {
    reduced.get(bucket).complete(event);
  }

  /** Says that no more will be. */
  void end() {
    reduced.forEach(bucket -> bucket.cancel(false));
  }

  /**
   * Waits for a bucket.
   *
   * @throws CancellationException if the step has ended without it
   */
  Optional<DeviceEvent> await(int bucket) throws InterruptedException, ExecutionException {
    return reduced.get(bucket).get();
  }

  void closeEvents() {
    for (CompletableFuture<Optional<DeviceEvent>> bucket : reduced) {
      if (!bucket.isCancelled()) {
        bucket.getNow(Optional.empty()).ifPresent(DeviceEvent::close);
      }
    }
  }
}
