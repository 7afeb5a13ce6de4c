package io.jccl.cuda.peer;

import io.jccl.JcclException;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.DeviceMemory;
import io.jccl.cuda.driver.Driver;
import io.jccl.cuda.driver.DriverException;
import io.jccl.cuda.driver.ImportedMemory;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import io.jccl.cuda.driver.Stream;
import io.jccl.runtime.device.DeviceGroup;
import io.jccl.runtime.transport.socket.Message;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * One allocation on each rank's GPU, which the ranks of a node map from each other. Each mapping is
 * proved with a test word, and a node uses all of its mappings or none. The owner frees its memory
 * only once no neighbour maps it.
 */
public final class PeerMemory {
  /** The driver packs smaller allocations together, and would export them together. */
  private static final long GRANULE = 2 << 20;

  private static final long TEST_WORD_BYTES = 256;

  /** Ranks mostly close together, and then the free need not be left to a later call. */
  private static final Duration WAIT_FOR_NEIGHBOURS = Duration.ofMillis(250);

  private final Context context;
  private final DeviceGroup group;
  private final Resources owned = new Resources();
  private final Resources imports = new Resources();
  private final NodePages pages;
  private final Map<Integer, Long> addresses = new HashMap<>();
  private List<String> troubles = List.of();

  /** Makes one that holds nothing yet, and adds its close to the resources. */
  private PeerMemory(Context context, DeviceGroup group, Resources resources) {
    this.group = group;
    this.context = context;
    this.pages = owned.add(new NodePages(group), NodePages::close);
    resources.add(this, PeerMemory::close);
  }

  /** Allocates and maps it, on all ranks together. It is not cleared. */
  public static PeerMemory share(
      Context context, DeviceGroup group, long bytes, Resources resources) {
    var memory = new PeerMemory(context, group, resources);
    List<byte[]> offers = group.everywhere(() -> memory.allocate(bytes));
    memory.troubles =
        group.everywhere(() -> new Message().text(memory.map(offers)).toBytes()).stream()
            .map(trouble -> new Message.Reader(trouble).text())
            .toList();
    memory.pages.seal();
    if (!memory.isMapped()) {
      memory.closeImports(() -> {});
    }
    return memory;
  }

  /** Returns where this rank finds its own memory or, if that {@link #isMapped}, a neighbour's. */
  public long addressOf(int rank) {
    return Objects.requireNonNull(addresses.get(rank)) + TEST_WORD_BYTES;
  }

  /** Returns whether the ranks of this node all reach each other's memory. */
  public boolean isMapped() {
    return IntStream.range(0, group.size())
        .allMatch(r -> group.nodeOf(r) != group.nodeOf(group.rank()) || troubles.get(r).isEmpty());
  }

  /** Returns why some node's ranks do not, which is the same on all ranks. */
  public Optional<String> troubleAnywhere() {
    return troubles.stream().filter(trouble -> !trouble.isEmpty()).findFirst();
  }

  public NodePages pages() {
    return pages;
  }

  /** Unmaps the neighbours' memory, after a wait for the GPU's work on it. */
  public void closeImports(Runnable drain) {
    Releases.defer(
        () -> {
          DriverException.ignoring(drain);
          imports.close();
        });
  }

  /** Gives neighbours that are closing too a moment to unmap this rank's memory. */
  public void awaitNeighbours() {
    Releases.await(pages::isUnmapped, WAIT_FOR_NEIGHBOURS);
  }

  private void close() {
    DriverException.ignoring(imports::close);
    Releases.deferUntil(pages::isUnmapped, owned::close);
  }

  private byte[] allocate(long bytes) {
    // It may outlive the communicator, and so has its own hold on the context.
    Context own = owned.add(context.gpu().retainContext(), Context::close);
    long size = Math.ceilDiv(TEST_WORD_BYTES + bytes, GRANULE) * GRANULE;
    DeviceMemory memory =
        owned.add(Releases.allocating(() -> new DeviceMemory(own, size)), DeviceMemory::close);
    addresses.put(group.rank(), memory.address());
    long word = ThreadLocalRandom.current().nextLong();
    try (Stream stream = Stream.create(context)) {
      stream.writeLong(memory.address(), word);
    }
    return new Message()
        .bytes(pages.create())
        .number(word)
        .number(memory.address())
        .number(context.gpu().ordinal())
        .bytes(export(memory))
        .toBytes();
  }

  /** Returns nothing where IPC is not needed or not supported. */
  private byte[] export(DeviceMemory memory) {
    try {
      boolean isNeeded = !group.neighboursOf(group.rank()).stream().allMatch(group::sharesProcess);
      return isNeeded ? memory.export() : new byte[0];
    } catch (DriverException _) {
      return new byte[0];
    }
  }

  /** Returns why a neighbour's memory cannot be mapped, or nothing. */
  private String map(List<byte[]> offers) {
    String trouble = "";
    for (int peer : group.neighboursOf(group.rank())) {
      var offer = new Message.Reader(offers.get(peer));
      pages.attach(peer, offer.bytes());
      try {
        if (trouble.isEmpty()) {
          map(peer, offer);
        }
      } catch (JcclException e) {
        trouble =
            "rank %s cannot map the GPU memory of rank %s: %s"
                .formatted(group.rank(), peer, e.getMessage());
      }
    }
    return trouble;
  }

  private void map(int peer, Message.Reader offer) {
    long word = offer.number();
    long address = offer.number();
    int ordinal = offer.smallNumber();
    byte[] exported = offer.bytes();
    pages.setMapped(peer, true);
    imports.add(peer, _ -> pages.setMapped(peer, false));
    if (!group.sharesProcess(peer)) {
      if (exported.length == 0) {
        throw new JcclException("its driver gives no IPC handle.");
      }
      address = imports.add(new ImportedMemory(context, exported), ImportedMemory::close).address();
    } else if (ordinal != context.gpu().ordinal()) {
      context.enablePeerAccess(
          imports.add(Driver.gpus().get(ordinal).retainContext(), Context::close));
    }
    try (Stream stream = Stream.create(context)) {
      if (stream.readLong(address) != word) {
        throw new JcclException("the test word did not arrive.");
      }
    }
    addresses.put(peer, address);
  }
}
