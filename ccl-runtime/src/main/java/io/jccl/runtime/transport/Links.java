package io.jccl.runtime.transport;

import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's links for one purpose, collective calls or messages, for one thread at a time.
 *
 * @param network null if its ranks are on one node
 */
public record Links(
    ShmTransport.Channel node, @Nullable NetworkChannel network, TrafficCounters traffic)
    implements AutoCloseable {
  public Link to(int peer) {
    return network == null || node.reaches(peer) ? node.link(peer) : network.link(peer);
  }

  /** Returns whether the link to a peer is in shared memory. */
  public boolean isNear(int peer) {
    return node.reaches(peer);
  }

  /** Does {@link Transport#revokeZeroCopy}. */
  public void revokeZeroCopy() {
    node.revokeZeroCopy();
    if (network != null) {
      network.revokeZeroCopy();
    }
  }

  /** Does {@link Transport#progress} on the network; shared memory needs none. */
  public boolean progress() {
    return network == null || network.progress();
  }

  /** Does {@link Transport#takeActivity} likewise. */
  public boolean takeActivity() {
    return network != null && network.takeActivity();
  }

  /** Does {@link Transport#flush} likewise. */
  public boolean flush() {
    return network == null || network.flush();
  }

  @Override
  public void close() {
    node.close();
    if (network != null) {
      network.close();
    }
  }
}
