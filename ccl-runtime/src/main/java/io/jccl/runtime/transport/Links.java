package io.jccl.runtime.transport;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import org.jspecify.annotations.Nullable;

/**
 * One rank's transports.
 *
 * @param node null if the rank is alone on its node
 * @param network null if there is one node
 */
public record Links(
    @Nullable ShmTransport node, @Nullable Transport network, TrafficCounters traffic)
    implements AutoCloseable {

  public Link to(int peer) {
    return node != null && node.reaches(peer)
        ? node.link(peer)
        : requireNonNull(network).link(peer);
  }

  /** Does {@link Transport#progress} on the network; shared memory needs none. */
  public boolean progress() {
    return network == null || network.progress();
  }

  /** Does {@link Transport#flush} likewise. */
  public boolean flush() {
    return network == null || network.flush();
  }

  @Override
  public void close() {
    try (ShmTransport _ = node;
        Transport _ = network) {
      // Both are closed, whichever of them throws.
    }
  }
}
