package io.jccl.spi;

import java.util.List;

/**
 * Moves bytes between one range of device memory on each rank. Between two ranks, sends meet
 * receives in the order of their starts, and have the same lengths.
 *
 * <p>One thread at a time uses it, with the GPU's context current. No method waits for a peer.
 */
public interface DeviceNetwork extends AutoCloseable {
  /** Returns what peers need to reach this rank. */
  byte[] address();

  /** Gives this rank all ranks' addresses, once, before any transfer. It connects nothing. */
  void introduce(List<byte[]> addresses);

  /** Starts sending a part of the range. */
  Transfer send(int peer, long offset, int bytes);

  /** Starts receiving into a part of the range. */
  Transfer receive(int peer, long offset, int bytes);

  /** Returns the way to put into a peer's range, and get from it. The stage is this rank's. */
  OneSided.Target target(int peer);

  /** Does background work. Peers may need this even when no transfer is under way here. */
  void progress();

  /** Frees everything, in bounded time whatever the peers do. */
  @Override
  void close();

  /** A rank's device memory, which outlives the network. */
  record Range(long address, long bytes) {}
}
