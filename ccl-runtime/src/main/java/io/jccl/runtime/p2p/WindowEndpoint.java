package io.jccl.runtime.p2p;

import io.jccl.Messages;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.control.Waiting;
import io.jccl.spi.Backoff;
import io.jccl.spi.OneSided;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Connects one window to the {@link P2pEngine}. */
public final class WindowEndpoint {
  private final P2pEngine p2p;
  private final Timeout timeout;
  private final int window;
  private final List<RemotePart> parts = new ArrayList<>();
  private OneSided.@Nullable Exposure exposure;

  /** Takes a number that the window has on all ranks. */
  public WindowEndpoint(P2pEngine p2p, Timeout timeout, int window) {
    this.p2p = p2p;
    this.timeout = timeout;
    this.window = window;
  }

  public int window() {
    return window;
  }

  /**
   * Starts to serve this rank's part.
   *
   * @param memory what the network may reach by itself, if it can; empty for nothing
   * @return the key to that memory, or no bytes
   */
  public byte[] open(WindowTarget host, MemorySegment memory) {
    p2p.requireOpen();
    p2p.withState(
        state -> {
          state.targets().put(window, host);
          if (memory.byteSize() > 0 && state.isOneSided()) {
            exposure = state.bounceBuffers().network().expose(memory);
          }
        });
    return exposure == null ? new byte[0] : exposure.key();
  }

  /** Returns a peer's part, given what its {@link #open} returned. */
  public WindowPart partOf(int peer, byte[] key) {
    parts.add(new RemotePart(p2p, timeout, window, peer, key));
    return parts.getLast();
  }

  /** Waits for something that a peer will bring about. The text is followed by its rank. */
  public void await(String doing, int peer, BooleanSupplier condition) {
    ConditionWait.await(p2p, timeout, doing, peer, _ -> condition.getAsBoolean());
  }

  /**
   * Waits like {@link #await}, for any rank, on a condition that is slow to test and may itself
   * wait.
   */
  public void poll(String doing, int peer, BooleanSupplier condition) {
    if (condition.getAsBoolean()) {
      return;
    }
    Runnable stopClock = p2p.attend(new AnyRank(doing + " rank " + peer), timeout);
    try {
      long start = System.nanoTime();
      do {
        long next = System.nanoTime() + Backoff.sleepNanos(System.nanoTime() - start);
        ConditionWait.await(p2p, null, doing, peer, _ -> System.nanoTime() - next > 0);
      } while (!condition.getAsBoolean());
    } finally {
      stopClock.run();
    }
  }

  private record AnyRank(String doing) implements Waiting {
    @Override
    public int peer() {
      return Messages.ANY_SOURCE;
    }

    @Override
    public String toString() {
      return doing;
    }
  }

  /** Stops serving. No peer may have anything under way, unless the engine has stopped. */
  public void close() {
    p2p.withState(
        state -> {
          state.targets().remove(window);
          parts.forEach(RemotePart::close);
          if (exposure != null) {
            exposure.close();
            exposure = null;
          }
        });
  }
}
