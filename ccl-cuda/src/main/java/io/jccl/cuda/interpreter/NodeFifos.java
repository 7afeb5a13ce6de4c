package io.jccl.cuda.interpreter;

import static io.jccl.cuda.interpreter.FifoLayout.CONTROL_BYTES;
import static io.jccl.cuda.interpreter.FifoLayout.FIRST_MESSAGE;
import static io.jccl.cuda.interpreter.FifoLayout.FREED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.RegisteredMemory;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.cuda.peer.NodeFiles;
import io.jccl.cuda.peer.PeerMemory;
import io.jccl.runtime.device.DeviceGroup;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The FIFOs between the ranks of a node. Each rank's memory has the slots and headers of those that
 * lead to it, and the freed counts of those that lead away, so a kernel only ever polls its own.
 * Without peer access the same layout lies in shared host memory.
 */
final class NodeFifos {
  private static final int PAGE = 4096;

  private final Context context;
  private final DeviceGroup group;
  private final FifoLayout layout;
  private final List<Integer> neighbours;
  private final PeerMemory onDevice;
  private final Map<Integer, Long> addresses = new HashMap<>();

  /** Makes them, on all ranks together. They are ready once all have called {@link #clear}. */
  NodeFifos(Context context, DeviceGroup group, FifoLayout layout, Resources resources) {
    this.context = context;
    this.group = group;
    this.layout = layout;
    this.neighbours = group.neighboursOf(group.rank());
    this.onDevice = PeerMemory.share(context, group, layout.bytes(neighbours.size()), resources);
    if (onDevice.isMapped()) {
      addresses.put(group.rank(), onDevice.addressOf(group.rank()));
      neighbours.forEach(peer -> addresses.put(peer, onDevice.addressOf(peer)));
    }
    onDevice.troubleAnywhere().ifPresent(trouble -> shareHostMemory(trouble, resources));
  }

  PeerMemory peerMemory() {
    return onDevice;
  }

  /** Gives this rank's memory its first values. */
  void clear(Stream stream) {
    long own = addressOf(group.rank());
    if (onDevice.isMapped()) {
      stream.fill(own, (byte) 0, layout.smallBytes(neighbours.size()));
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment controls =
          arena.allocate(layout.controlOffset(neighbours.size(), 0), Long.BYTES);
      for (long at = 0; at < controls.byteSize(); at += CONTROL_BYTES) {
        controls.set(JAVA_LONG, at + FREED, FIRST_MESSAGE);
      }
      stream.upload(own, controls);
    }
  }

  /** Returns the FIFO between two ranks of this node, of which one is this rank. */
  FifoEnd between(int sender, int receiver, int channel) {
    long inbox = addressOf(receiver);
    int index = indexOf(sender, receiver);
    return new FifoEnd(
        inbox + layout.controlOffset(index, channel),
        addressOf(sender) + layout.controlOffset(indexOf(receiver, sender), channel) + FREED,
        inbox + layout.smallBytes(neighbours.size()) + layout.bulkOffset(index, channel),
        inbox + layout.smallOffset(neighbours.size(), index, channel),
        true);
  }

  private int indexOf(int peer, int owner) {
    return group.neighboursOf(owner).indexOf(peer);
  }

  private long addressOf(int rank) {
    return requireNonNull(addresses.get(rank));
  }

  /** Every rank takes the steps, but only those of a node without peer access do anything. */
  private void shareHostMemory(String trouble, Resources resources) {
    group.log("Some FIFOs lie in host memory: " + trouble);
    NodeFiles files = resources.add(new NodeFiles(), NodeFiles::close);
    List<byte[]> names =
        group.everywhere(
            () -> {
              if (onDevice.isMapped()) {
                return new byte[0];
              }
              long bytes = Math.ceilDiv(layout.bytes(neighbours.size()), PAGE) * PAGE;
              register(group.rank(), files.create(bytes), resources);
              return files.address();
            });
    group.doEverywhere(
        () -> {
          for (int peer : onDevice.isMapped() ? List.<Integer>of() : neighbours) {
            register(peer, files.map(names.get(peer)), resources);
          }
        });
    files.seal();
  }

  private void register(int rank, MemorySegment memory, Resources resources) {
    var registered = resources.add(new RegisteredMemory(context, memory), RegisteredMemory::close);
    addresses.put(rank, registered.deviceAddress());
  }
}
