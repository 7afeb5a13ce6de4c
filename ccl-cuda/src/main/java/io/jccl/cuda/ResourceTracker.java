package io.jccl.cuda;

import io.jccl.cuda.driver.DriverException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** What a device has made and nobody has closed yet. Safe for many threads. */
final class ResourceTracker {
  private final SequencedSet<Runnable> live = new LinkedHashSet<>();

  /** Keeps a thing's release, and returns an action that runs it unless it has been run. */
  synchronized Runnable add(Runnable release) {
    live.add(release);
    return () -> {
      if (forget(release)) {
        DriverException.ignoring(release);
      }
    };
  }

  /** Releases everything, last to first. */
  void releaseAll() {
    List<Runnable> all;
    synchronized (this) {
      all = List.copyOf(live.reversed());
      live.clear();
    }
    all.forEach(DriverException::ignoring);
  }

  private synchronized boolean forget(Runnable release) {
    return live.remove(release);
  }
}
