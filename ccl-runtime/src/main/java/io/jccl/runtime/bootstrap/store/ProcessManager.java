package io.jccl.runtime.bootstrap.store;

import io.jccl.runtime.settings.MeetingPoint.LauncherStore;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * The store of an MPI launcher or of srun. A process can use it only once. It leaves at once, too,
 * since a launcher ends the whole job if a client exits without having left.
 */
public abstract sealed class ProcessManager permits PmiSocket, PmiLibrary, Pmix {
  static final String KEY = "jccl-rendezvous";

  private static @Nullable Future<String> begun;

  /**
   * Starts to give all ranks the value of rank 0, unless this process has started that before. It
   * ends only when every rank has called this.
   *
   * @param value null on the other ranks
   */
  public static synchronized Future<String> broadcastOnce(
      LauncherStore store, @Nullable String value) {
    if (begun == null) {
      var task = new FutureTask<>(() -> clientOf(store).broadcast(value));
      Thread.ofPlatform().daemon().name("jccl-pmi").start(task);
      begun = task;
    }
    return begun;
  }

  /** Returns whether a value has been given, so that no other can be. */
  public static synchronized boolean hasBegun() {
    return begun != null;
  }

  private static ProcessManager clientOf(LauncherStore store) throws IOException {
    return switch (store.protocol()) {
      case PMI_SOCKET -> new PmiSocket(store.descriptor());
      case PMI_LIBRARY -> new PmiLibrary();
      case PMIX -> new Pmix();
    };
  }

  /** Enters the store, puts a value if there is one, waits for all, reads, and leaves. */
  abstract String broadcast(@Nullable String value) throws IOException;
}
