package io.jccl.cuda.execute;

import io.jccl.cuda.driver.Driver;
import io.jccl.runtime.control.Uninterruptibly;
import io.jccl.runtime.device.Accelerator.Host;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes the calls of the driver that no other thread can afford, since any of them may block: a GPU
 * that has faulted raises no signal, and only asking it tells.
 */
public final class Watchdog {
  private static final long PAUSE_NANOS = 10_000_000;

  private final Thread thread;
  private volatile boolean stopped;

  /** Starts a thread that does a round every few milliseconds, until one throws. */
  public Watchdog(Host host, Runnable round) {
    this.thread = host.supervisor().startThread("gpu", () -> poll(round, host));
  }

  public void stop() {
    stopped = true;
    LockSupport.unpark(thread);
    Uninterruptibly.await(thread::join, () -> {});
  }

  private void poll(Runnable round, Host host) {
    try {
      Driver.ignoreCaptures();
      while (!stopped) {
        round.run();
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    } catch (RuntimeException | Error fault) {
      host.onFault(fault);
    }
  }
}
