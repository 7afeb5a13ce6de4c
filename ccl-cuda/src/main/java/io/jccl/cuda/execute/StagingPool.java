package io.jccl.cuda.execute;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.PinnedMemory;
import io.jccl.cuda.driver.Resources;
import io.jccl.runtime.device.Accelerator.Host;
import io.jccl.spi.DeviceNetwork;
import java.util.function.Function;

/**
 * The slots for messages, and what carries them between ranks.
 *
 * <p>Peers and NICs see only these slots, never a caller's buffer. So they are registered and
 * mapped once, a framework may free its memory at any time, and a failed call leaves nobody writing
 * to it.
 *
 * @param address of the first slot, as the GPU knows it
 */
record StagingPool(long address, SlotTransport transport) {
  /** Makes a pool of a given size, and adds what must be freed to the resources. */
  interface Maker {
    StagingPool make(long bytes, Resources resources);
  }

  static Maker onDevice(
      Context context, Host host, Function<DeviceNetwork.Range, DeviceNetwork> network) {
    return (bytes, resources) -> {
      long address = resources.add(new DeviceMemory(context, bytes), DeviceMemory::close).address();
      var transport =
          new DirectTransport(
              context, host.links(), new DeviceNetwork.Range(address, bytes), network);
      return new StagingPool(address, resources.add(transport, DirectTransport::close));
    };
  }

  static Maker pinned(Context context, Host host) {
    return (bytes, resources) -> {
      PinnedMemory slots = resources.add(new PinnedMemory(context, bytes), PinnedMemory::close);
      return new StagingPool(
          slots.deviceAddress(), new LinkTransport(host.links(), slots.segment()));
    };
  }
}
