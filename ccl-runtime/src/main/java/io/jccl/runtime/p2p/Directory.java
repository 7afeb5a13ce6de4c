package io.jccl.runtime.p2p;

import io.jccl.runtime.transport.shm.ShmLink;
import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.spi.Link;
import io.jccl.spi.Network;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The post's transports. The network is opened for the first peer that needs it. */
public final class Directory {
  private final int rank;
  private final @Nullable ShmTransport node;
  private final Supplier<Network> opener;
  private @Nullable Network network;
  private @Nullable BounceBuffers stage;

  public Directory(int rank, @Nullable ShmTransport node, Supplier<Network> opener) {
    this.rank = rank;
    this.node = node;
    this.opener = opener;
  }

  /** Returns the link to a peer that needs no address, or null. */
  @Nullable Link nearLink(int peer) {
    if (peer == rank) {
      return ShmLink.loopback(rank);
    }
    return isFar(peer) || node == null ? null : node.link(peer);
  }

  boolean isFar(int peer) {
    return peer != rank && (node == null || !node.reaches(peer));
  }

  /** Returns what a peer needs to reach this rank. */
  byte[] addressFor(int peer) {
    return isFar(peer) ? network().address() : new byte[0];
  }

  Link farLink(int peer, byte[] address) {
    network().introduce(peer, address);
    return network().link(peer);
  }

  /** Returns whether the network has its own puts and gets. */
  boolean hasStage() {
    return network().oneSided().isPresent();
  }

  BounceBuffers stage() {
    if (stage == null) {
      stage = new BounceBuffers(network().oneSided().orElseThrow());
    }
    return stage;
  }

  void forget(int peer) {
    if (network != null && isFar(peer)) {
      network.forget(peer);
    }
  }

  /** Does {@link Network#progress}. */
  boolean progress() {
    return network == null || network.progress();
  }

  void tidy() {
    if (node != null) {
      node.tidy();
    }
  }

  void revokeLoans() {
    if (node != null) {
      node.revokeLoans();
    }
  }

  public void close() {
    try (ShmTransport _ = node;
        Network _ = network) {
      // Both are closed, whichever of them throws.
    }
  }

  private Network network() {
    if (network == null) {
      network = opener.get();
    }
    return network;
  }
}
