package io.jccl.runtime.observe;

import io.jccl.Straggler;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Shows a rank in JMX, from its first second until it closes. Starting JMX costs more than
 * connecting, so this waits until a client or the program has done that, or the rank has warned of
 * a straggler. Safe for many threads.
 */
public final class BeanRegistration {
  private static final boolean HAS_JMX = Observer.canUse("java.management");
  private static final long DELAY_NANOS = 1_000_000_000;

  private final long start = System.nanoTime();
  private final Supplier<Optional<Straggler>> straggler;
  private final int rank;
  private final int size;
  private boolean isBegun;
  private boolean isClosed;
  private Runnable unregister = () -> {};

  public BeanRegistration(int rank, int size, Supplier<Optional<Straggler>> straggler) {
    this.rank = rank;
    this.size = size;
    this.straggler = straggler;
  }

  /** Takes whether this rank has warned of a straggler. */
  public synchronized void tick(boolean hasWarned) {
    boolean isDue = HAS_JMX && !isBegun && !isClosed && System.nanoTime() - start >= DELAY_NANOS;
    if (isDue && (hasWarned || RankBean.hasServer())) {
      isBegun = true;
      Thread.ofPlatform()
          .daemon()
          .name("jccl-jmx-" + rank)
          .start(() -> keep(RankBean.register(rank, size, straggler)));
    }
  }

  public synchronized void close() {
    isClosed = true;
    unregister.run();
  }

  private synchronized void keep(Runnable removal) {
    unregister = removal;
    if (isClosed) {
      close();
    }
  }
}
