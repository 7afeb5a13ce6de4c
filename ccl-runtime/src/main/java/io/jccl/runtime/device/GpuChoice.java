package io.jccl.runtime.device;

import io.jccl.JcclException;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which GPU a rank uses, in all its communicators, and who else does. Sharing is judged for the
 * process, since two ranks that share a context get in each other's way in any communicators.
 */
public final class GpuChoice {
  private static final Set<GpuChoice> IN_THIS_PROCESS = ConcurrentHashMap.newKeySet();

  private final String job;
  private final OptionalInt named;
  private final int localRank;
  private int contexts;
  private volatile boolean opened;
  private volatile int knownUsers = 1;

  /**
   * Makes a choice, which loads nothing.
   *
   * @param job the same on all ranks, and in no other job
   * @param named the ordinal that the settings give
   * @param localRank the rank's first place on its node, from which it follows otherwise
   */
  public GpuChoice(String job, OptionalInt named, int localRank) {
    this.job = job;
    this.named = named;
    this.localRank = localRank;
  }

  /** Is called for each context of the rank, which has one more whenever its job grows. */
  public synchronized void register() {
    contexts++;
    IN_THIS_PROCESS.add(this);
  }

  public synchronized void unregister() {
    if (--contexts == 0) {
      IN_THIS_PROCESS.remove(this);
    }
  }

  public Accelerator open() {
    DeviceProvider provider = DeviceProvider.find();
    int count = provider.count();
    if (ordinalAmong(count) >= count) {
      throw new JcclException(
          "JCCL_CUDA_DEVICE is %s, but the visible GPUs go from 0 to %s."
              .formatted(ordinalAmong(count), count - 1));
    }
    opened = true;
    return provider.open(ordinalAmong(count));
  }

  /** Returns how many of this process's ranks use the GPU, or will. Host-only jobs do not count. */
  public int usersInProcess() {
    int count = DeviceProvider.find().count();
    return (int)
        IN_THIS_PROCESS.stream()
            .filter(other -> other.opened || other.job.equals(job))
            .filter(other -> other.ordinalAmong(count) == ordinalAmong(count))
            .count();
  }

  /** Returns the most ranks that any communicator of this rank has found on the GPU. */
  public int knownUsers() {
    return knownUsers;
  }

  public void noteUsers(int users) {
    knownUsers = Math.max(knownUsers, users);
  }

  private int ordinalAmong(int count) {
    return named.orElse(localRank % count);
  }
}
