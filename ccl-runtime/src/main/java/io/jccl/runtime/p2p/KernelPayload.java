package io.jccl.runtime.p2p;

import io.jccl.runtime.device.MessageKernels.Launch;
import io.jccl.spi.HostBuffer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A buffer on a GPU that one run of a kernel reads or writes, as the engine tells it. */
final class KernelPayload implements Payload {
  private static final int NO_PEER = -1;

  private final Launch launch;
  private final int index;
  private final HostBuffer extent;
  private boolean hasStarted;
  private int transferPeer = NO_PEER;

  KernelPayload(Launch launch, int index, HostBuffer extent) {
    this.launch = launch;
    this.index = index;
    this.extent = extent;
  }

  @Override
  public HostBuffer buffer() {
    return extent;
  }

  @Override
  public void read(long first, MemorySegment to, long at, long bytes) {
    launch.read(index, first, to, at, bytes);
  }

  @Override
  public void write(long first, MemorySegment from, long at, long bytes) {
    launch.write(index, first, from, at, bytes);
  }

  @Override
  public @Nullable MemorySegment plain() {
    return null;
  }

  @Override
  public boolean isReady() {
    return hasStarted;
  }

  @Override
  public boolean isAccessible() {
    return true;
  }

  void noteStart() {
    hasStarted = true;
  }

  /** Leaves the data to the two kernels. */
  void transfer(int peer, long bytes) {
    transferPeer = peer;
    launch.transfer(index, peer, bytes);
  }

  /** Follows the end of its request, whatever that was. */
  void release() {
    if (transferPeer == NO_PEER) {
      launch.end(index);
    }
  }

  /** A receiver that has closed has all the data, but its proxy may not have said so. */
  void endIfReceiverHasLeft(P2pState state) {
    if (transferPeer != NO_PEER && state.hasLeft(transferPeer)) {
      transferPeer = NO_PEER;
      release();
    }
  }
}
