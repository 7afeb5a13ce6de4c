package io.jccl.runtime.info;

/** What a communicator shows to {@code jccl info}, beyond the public API. */
public interface Placed {
  /**
   * Where a rank is, and what it uses. Each part is empty if it has none.
   *
   * @param gpuId the same for ranks that share a GPU
   * @param nics the address at which it listens, and the NICs that it has been given
   * @param network how it reaches other nodes
   */
  record Placement(String host, String gpu, String gpuId, String nics, String network) {}

  /** Opens the rank's GPU, if it has one. */
  Placement placement();
}
