package io.jccl.runtime.device;

import io.jccl.runtime.device.Accelerator.Properties;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Network;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The ranks of a communicator, while they set their GPUs up together. */
public interface DeviceGroup {
  int rank();

  int size();

  int nodeOf(int rank);

  boolean sharesProcess(int rank);

  Properties gpuOf(int rank);

  /**
   * Takes a step on all ranks, and returns their results.
   *
   * @throws SetupException on all, if the step throws a JcclException on any
   */
  List<byte[]> everywhere(Supplier<byte[]> step);

  /** Opens this rank's end of a new network of the communicator's kind. It needs several nodes. */
  Network openNetwork();

  /**
   * Opens this rank's end of a network for device memory.
   *
   * @param provedOnly whether to refuse one without GPUDirect, unless the settings force it
   * @throws io.jccl.JcclException with the reason, if there is none
   */
  DeviceNetwork openDeviceNetwork(DeviceNetwork.Range range, boolean provedOnly);

  /** Logs what {@code JCCL_DEBUG=info} shows. */
  void log(String line);

  /** Returns the other ranks of a rank's node, in order. */
  default List<Integer> neighboursOf(int rank) {
    return IntStream.range(0, size())
        .filter(other -> other != rank && nodeOf(other) == nodeOf(rank))
        .boxed()
        .toList();
  }

  /** Returns the ranks of other nodes, in order. */
  default List<Integer> remoteRanks() {
    return IntStream.range(0, size()).filter(r -> nodeOf(r) != nodeOf(rank())).boxed().toList();
  }

  /** Likewise takes a step that has no result. */
  default void doEverywhere(Runnable step) {
    var _ =
        everywhere(
            () -> {
              step.run();
              return new byte[0];
            });
  }
}
