package io.jccl.cuda.interpreter;

import static io.jccl.cuda.interpreter.FifoLayout.CONTROL_BYTES;
import static io.jccl.cuda.interpreter.FifoLayout.FIRST_MESSAGE;
import static io.jccl.cuda.interpreter.FifoLayout.FREED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.peer.DeviceNetworks;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.device.SetupException;
import io.jccl.spi.DeviceNetwork;
import io.jccl.spi.Network;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The FIFOs between this rank's kernel and its {@link Proxy}: one each way for every rank of
 * another node. Control words and small slots are in pinned memory. So are bulk slots, unless the
 * set-up has proved GPUDirect.
 */
final class ProxyFifos {
  /** The device memory starts with a part that the proofs and the flushing reads may overwrite. */
  private static final long SPARE_BYTES = 256;

  /** From Hopper on, a GPU sees a NIC's writes before any later write of the host's. */
  private static final int ORDERS_RDMA_WRITES = 90;

  private final Context context;
  private final DeviceGroup group;
  private final FifoLayout layout;
  private final List<Integer> peers;
  private @Nullable DeviceNetwork gpuDirect;
  private @Nullable PinnedMemory pinned;
  private @Nullable Network network;
  private long onDevice;

  /** Makes them and their networks, on all ranks together. There must be several nodes. */
  ProxyFifos(Context context, DeviceGroup group, FifoLayout layout, Resources resources) {
    this.context = context;
    this.group = group;
    this.layout = layout;
    this.peers = group.remoteRanks();
    tryGpuDirect(resources);
    List<byte[]> addresses = group.everywhere(() -> openPinned(resources));
    network().introduce(addresses);
  }

  FifoLayout layout() {
    return layout;
  }

  Network network() {
    return requireNonNull(network);
  }

  /** Returns null if the bulk slots are in pinned memory. */
  @Nullable DeviceNetwork gpuDirect() {
    return gpuDirect;
  }

  /** Returns the kernel's view of a FIFO. */
  FifoEnd end(int peer, boolean sends, int channel) {
    int index = indexOf(group.rank(), peer, sends);
    long base = requireNonNull(pinned).deviceAddress();
    long control = base + layout.controlOffset(index, channel);
    long bulk = gpuDirect == null ? base + layout.smallBytes(ends()) : onDevice + SPARE_BYTES;
    return new FifoEnd(
        control,
        control + FREED,
        bulk + layout.bulkOffset(index, channel),
        base + layout.smallOffset(ends(), index, channel),
        false);
  }

  /** Returns the host's view of some of what {@link #end} gave, which must be in pinned memory. */
  MemorySegment onHost(long address, long bytes) {
    return requireNonNull(pinned).segment().asSlice(address - pinned.deviceAddress(), bytes);
  }

  /** Returns where the bulk slots of a rank's FIFO lie in its range of the GPUDirect network. */
  long rangeOffset(int owner, int peer, boolean sends, int channel) {
    return SPARE_BYTES + layout.bulkOffset(indexOf(owner, peer, sends), channel);
  }

  /** Returns whether a put to a peer has to be followed by a read, before its GPU may use it. */
  boolean needsFlushingRead(int peer) {
    return group.gpuOf(peer).computeCapability() < ORDERS_RDMA_WRITES;
  }

  int rank() {
    return group.rank();
  }

  private int ends() {
    return 2 * peers.size();
  }

  private int indexOf(int owner, int peer, boolean sends) {
    long before =
        IntStream.range(0, peer).filter(r -> group.nodeOf(r) != group.nodeOf(owner)).count();
    return 2 * (int) before + (sends ? 1 : 0);
  }

  private void tryGpuDirect(Resources resources) {
    Resources attempt = resources.add(new Resources(), Resources::close);
    long bytes = SPARE_BYTES + layout.bulkOffset(ends(), 0);
    try {
      group.doEverywhere(
          () ->
              onDevice =
                  attempt.add(new DeviceMemory(context, bytes), DeviceMemory::close).address());
      var range = new DeviceNetwork.Range(onDevice, bytes);
      gpuDirect = DeviceNetworks.open(context, group, range, true, attempt);
      group.log("Between nodes, the proxy's slots are in device memory.");
    } catch (SetupException e) {
      Releases.defer(attempt::close);
      group.log("Between nodes, the proxy's slots are in pinned memory: " + e.getMessage());
    }
  }

  private byte[] openPinned(Resources resources) {
    long bytes = gpuDirect == null ? layout.bytes(ends()) : layout.smallBytes(ends());
    pinned = resources.add(new PinnedMemory(context, bytes), PinnedMemory::close);
    MemorySegment controls = pinned.segment().asSlice(0, layout.controlOffset(ends(), 0));
    controls.fill((byte) 0);
    for (long at = 0; at < controls.byteSize(); at += CONTROL_BYTES) {
      controls.set(JAVA_LONG, at + FREED, FIRST_MESSAGE);
    }
    network = resources.add(group.openNetwork(), Network::close);
    return network.address();
  }
}
