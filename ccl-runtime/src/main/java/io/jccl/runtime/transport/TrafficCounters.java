package io.jccl.runtime.transport;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;

/** The traffic on one set of links, by peer. Whoever owns the links counts the bytes. */
public final class TrafficCounters {
  private final long[] sent;
  private final long[] received;
  private final AtomicLongArray waited;

  public TrafficCounters(int ranks) {
    this.sent = new long[ranks];
    this.received = new long[ranks];
    this.waited = new AtomicLongArray(ranks);
  }

  public void addSent(int peer, long bytes) {
    sent[peer] += bytes;
  }

  public void addReceived(int peer, long bytes) {
    received[peer] += bytes;
  }

  public void addWait(int peer, long nanos) {
    waited.addAndGet(peer, nanos);
  }

  public long sent(int peer) {
    return sent[peer];
  }

  public long received(int peer) {
    return received[peer];
  }

  public long waitedNanos(int peer) {
    return waited.get(peer);
  }

  /** Returns the bytes to and from all peers. */
  public long total() {
    return LongStream.of(sent).sum() + LongStream.of(received).sum();
  }
}
