package io.jccl.cuda.execute;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.peer.DeviceNetworks;
import io.jccl.cuda.peer.PeerMemory;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.device.SetupException;
import io.jccl.selector.CostModel;
import io.jccl.spi.DeviceNetwork;
import java.util.Optional;

/**
 * The slots for messages, and what carries them between ranks.
 *
 * <p>Peers and NICs see only these slots, never a caller's buffer. So they are registered and
 * mapped once, a framework may free its memory at any time, and a failed call leaves nobody writing
 * to it.
 *
 * @param address of the first slot, as the GPU knows it
 */
record StagingPool(long address, long bytes, SlotTransport transport) {
  /** Makes a pool on all ranks together, and adds what must be freed to the resources. */
  static StagingPool onDevice(
      Context context, Host host, DeviceGroup group, boolean provedOnly, Resources resources) {
    long bytes = CostModel.deviceBytes(host.bufferBytes());
    PeerMemory slots = PeerMemory.share(context, group, bytes, resources);
    Optional<String> unmapped = slots.troubleAnywhere();
    if (provedOnly && unmapped.isPresent()) {
      throw new SetupException(unmapped.get());
    }
    var range = new DeviceNetwork.Range(slots.addressOf(group.rank()), bytes);
    SlotTransport network = null;
    if (unmapped.isPresent() || !group.remoteRanks().isEmpty()) {
      DeviceNetwork opened = DeviceNetworks.open(context, group, range, provedOnly, resources);
      network = new NetworkTransport(context, host.links(), opened);
    }
    var transport = new PeerCopyTransport(context, host.links(), group, slots, network);
    group.doEverywhere(() -> transport.open(resources));
    return new StagingPool(range.address(), bytes, transport);
  }

  static StagingPool pinned(Context context, Host host, Resources resources) {
    long bytes = CostModel.deviceBytes(host.bufferBytes());
    PinnedMemory slots = resources.add(new PinnedMemory(context, bytes), PinnedMemory::close);
    return new StagingPool(
        slots.deviceAddress(), bytes, new LinkTransport(host.links(), slots.segment()));
  }
}
