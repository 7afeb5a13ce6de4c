package io.jccl.runtime.message;

import io.jccl.runtime.control.Patience;
import io.jccl.spi.OneSided;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One window's place at the post. */
public final class Booth {
  private final Post post;
  private final Patience patience;
  private final int window;
  private final List<FarPart> parts = new ArrayList<>();
  private OneSided.@Nullable Exposure exposure;

  /** Takes a number that the window has on all ranks. */
  public Booth(Post post, Patience patience, int window) {
    this.post = post;
    this.patience = patience;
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
  public byte[] open(Host host, MemorySegment memory) {
    post.requireOpen();
    post.withOffice(
        office -> {
          office.hosts().put(window, host);
          if (memory.byteSize() > 0 && office.directory().hasStage()) {
            exposure = office.directory().stage().network().expose(memory);
          }
        });
    return exposure == null ? new byte[0] : exposure.key();
  }

  /** Returns a peer's part, given what its {@link #open} returned. */
  public Part partOf(int peer, byte[] key) {
    parts.add(new FarPart(post, patience, window, peer, key));
    return parts.getLast();
  }

  /** Waits for something that a peer will bring about. The text is followed by its rank. */
  public void await(String doing, int peer, BooleanSupplier condition) {
    Until.await(post, patience, doing, peer, _ -> condition.getAsBoolean());
  }

  /** Waits like {@link #await}, for a condition that is slow to test and may itself wait. */
  public void poll(String doing, int peer, BooleanSupplier condition) {
    if (condition.getAsBoolean()) {
      return;
    }
    Runnable stopClock = post.attend(doing + " rank " + peer, patience);
    try {
      long start = System.nanoTime();
      do {
        long now = System.nanoTime();
        long next = now + Math.min((now - start) / 4, 1_000_000);
        await(doing, peer, () -> System.nanoTime() - next > 0);
      } while (!condition.getAsBoolean());
    } finally {
      stopClock.run();
    }
  }

  /** Stops serving. No peer may have anything under way, unless the post has stopped. */
  public void close() {
    post.withOffice(
        office -> {
          office.hosts().remove(window);
          parts.forEach(FarPart::close);
          if (exposure != null) {
            exposure.close();
            exposure = null;
          }
        });
  }
}
