package io.jccl.cuda.execute;

import io.jccl.runtime.control.Waits;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Makes the calls of the driver that no other thread can afford, since any of them may block: a GPU
 * that has faulted raises no signal, and only asking it tells.
 */
final class Watchdog {
  private static final long PAUSE_NANOS = 10_000_000;

  private final Thread thread;
  private volatile boolean stopped;

  /** Starts a thread that does a round every few milliseconds, until one throws. */
  Watchdog(String name, Runnable round, Consumer<RuntimeException> onFault) {
    this.thread = Thread.ofPlatform().daemon().name(name).start(() -> poll(round, onFault));
  }

  void stop() {
    stopped = true;
    LockSupport.unpark(thread);
    Waits.despiteInterrupts(thread::join, () -> {});
  }

  private void poll(Runnable round, Consumer<RuntimeException> onFault) {
    try {
      while (!stopped) {
        round.run();
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    } catch (RuntimeException fault) {
      onFault.accept(fault);
    }
  }
}
