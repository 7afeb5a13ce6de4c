package io.jccl.train;

import io.jccl.Communicator;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Asks for join requests on a thread of its own, so that no step waits for the rendezvous. */
final class JoinWatcher {
  private static final long PAUSE_NANOS = 100_000_000;

  private final Thread thread =
      Thread.ofPlatform().daemon().name("jccl-joins").unstarted(this::run);
  private volatile @Nullable Watch current;
  private volatile boolean stopped;

  private static final class Watch {
    final Communicator comm;
    volatile boolean hasSeenAny;

    Watch(Communicator comm) {
      this.comm = comm;
    }
  }

  JoinWatcher() {
    thread.start();
  }

  /** Forgets what it has seen. One rank of each node asks, since any may have to keep the port. */
  void watch(@Nullable Communicator comm) {
    current = comm == null || comm.localRank() > 0 ? null : new Watch(comm);
    LockSupport.unpark(thread);
  }

  boolean hasSeenAny() {
    Watch watch = current;
    return watch != null && watch.hasSeenAny;
  }

  void stop() {
    stopped = true;
    LockSupport.unpark(thread);
  }

  private void run() {
    while (!stopped) {
      Watch watch = current;
      try {
        if (watch != null) {
          watch.hasSeenAny = watch.comm.joinRequests() > 0;
        }
      } catch (IllegalStateException _) {
        // The communicator has been replaced meanwhile.
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }
}
