package io.jccl.train;

import io.jccl.DeviceEvent;
import io.jccl.DeviceStream;
import io.jccl.spi.HelperSupport;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which gradients are final in one step. Marking never blocks, and any thread may do it. */
final class Readiness {
  private final HelperSupport support;
  private final Buckets buckets;
  private final @Nullable DeviceStream stream;
  private final AtomicIntegerArray marked;
  private final AtomicIntegerArray missing;
  private final List<CompletableFuture<Optional<DeviceEvent>>> ready;

  Readiness(Buckets buckets, @Nullable DeviceStream stream, HelperSupport support) {
    this.support = support;
    this.buckets = buckets;
    this.stream = stream;
    this.marked = new AtomicIntegerArray(buckets.parameters());
    this.missing = new AtomicIntegerArray(buckets.count());
    for (int parameter = 0; parameter < buckets.parameters(); parameter++) {
      missing.incrementAndGet(buckets.bucketOf(parameter));
    }
    this.ready =
        Stream.generate(CompletableFuture<Optional<DeviceEvent>>::new)
            .limit(buckets.count())
            .toList();
  }

  /** Returns false if the gradient had been marked already. */
  boolean mark(int parameter) {
    if (!marked.compareAndSet(parameter, 0, 1)) {
      return false;
    }
    int bucket = buckets.bucketOf(parameter);
    if (missing.decrementAndGet(bucket) == 0) {
      try {
        ready.get(bucket).complete(Optional.ofNullable(stream).map(DeviceStream::record));
      } catch (RuntimeException e) {
        ready.get(bucket).completeExceptionally(e);
      }
    }
    return true;
  }

  /** Returns whether there is such a bucket, and all its gradients are marked. */
  boolean isReady(int bucket) {
    return bucket < ready.size() && ready.get(bucket).isDone();
  }

  /** Refuses a wait for a bucket that would never end. */
  void requireReadyThrough(int last) {
    for (int bucket = 0; bucket <= last; bucket++) {
      if (!isReady(bucket)) {
        throw new IllegalStateException(
            "The gradient's bucket, or one before it, has a parameter that is not marked ready.");
      }
    }
  }

  Optional<DeviceStream> stream() {
    return Optional.ofNullable(stream);
  }

  /** Does {@link #await} for a bucket that {@link #isReady}. */
  Optional<DeviceEvent> eventOf(int bucket) {
    return ready.get(bucket).join();
  }

  /** Waits for a bucket. On a GPU it returns the event after which the gradients are there. */
  Optional<DeviceEvent> await(int bucket) throws InterruptedException, ExecutionException {
    try (HelperSupport.Scope _ = support.waiting()) {
      return ready.get(bucket).get();
    }
  }
}
