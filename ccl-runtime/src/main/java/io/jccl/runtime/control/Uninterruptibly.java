package io.jccl.runtime.control;

/** Waits that an interrupt may shorten but not abandon. */
public final class Uninterruptibly {
  private Uninterruptibly() {}

  /** A wait such as {@link Thread#join()}. */
  public interface Action {
    void run() throws InterruptedException;
  }

  /** Waits to the end. An interrupt runs {@code onInterrupt}, and is set again afterwards. */
  public static void await(Action wait, Runnable onInterrupt) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          wait.run();
          return;
        } catch (InterruptedException _) {
          interrupted = true;
          onInterrupt.run();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
