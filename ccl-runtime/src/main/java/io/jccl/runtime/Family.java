package io.jccl.runtime;

import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.device.GpuChoice;
import java.util.ArrayList;
import java.util.List;

/** The communicators that one rank has from one connect. Safe for many threads. */
final class Family {
  private final String job;
  private final GpuChoice gpuChoice;
  private final List<Supervisor> needed = new ArrayList<>();
  private int open;

  /**
   * Makes a family.
   *
   * @param job the same on all ranks, and in no other job
   */
  Family(String job, GpuChoice gpuChoice) {
    this.job = job;
    this.gpuChoice = gpuChoice;
  }

  GpuChoice gpuChoice() {
    return gpuChoice;
  }

  boolean isOfOneJobWith(Family other) {
    return job.equals(other.job);
  }

  synchronized void join() {
    gpuChoice.register();
    open++;
  }

  /** Follows a close. The process may exit after the last, so that waits for all supervisors. */
  void leave(Supervisor supervisor) {
    List<Supervisor> awaited;
    synchronized (this) {
      needed.add(supervisor);
      needed.removeIf(Supervisor::mayExit);
      awaited = --open == 0 ? List.copyOf(needed) : List.of();
      if (open == 0) {
        gpuChoice.unregister();
      }
    }
    awaited.forEach(Supervisor::linger);
  }
}
