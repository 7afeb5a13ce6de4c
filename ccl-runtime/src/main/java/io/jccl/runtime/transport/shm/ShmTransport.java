package io.jccl.runtime.transport.shm;

import static java.util.Objects.requireNonNull;

import io.jccl.runtime.transport.socket.Message;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One rank's shared memory with the others of its node, for all its communicators. All ranks make
 * theirs, exchange {@link #address}es, {@link #attach}, and then {@link #seal}. Safe for many
 * threads from then on.
 */
public final class ShmTransport implements AutoCloseable {
  private static final int SELF_BULK_BYTES = 32 * 1024;

  private final List<Integer> members;
  private final int rank;
  private final @Nullable SharedFile file;
  private final @Nullable QueuePool pool;
  private final SharedBuffers buffers;
  private final Arena peerFiles = Arena.ofShared();
  private final Map<Integer, Neighbour> neighbours = new HashMap<>();

  /** The links of one channel, for one thread at a time. */
  public final class Channel implements Transport {
    private final long number;
    private final int[] ranks;
    private final int bulkBytes;
    private final @Nullable ShmLink[] links;
    private final List<ShmLink> inUse = new ArrayList<>();

    private Channel(long number, int[] ranks, int bulkBytes) {
      this.number = number;
      this.ranks = ranks;
      this.bulkBytes = bulkBytes;
      this.links = new ShmLink[ranks.length];
    }

    public boolean reaches(int peer) {
      return ranks[peer] == rank || neighbours.containsKey(ranks[peer]);
    }

    @Override
    public Link link(int peer) {
      return shmLink(peer);
    }

    @Override
    public boolean progress() {
      return true;
    }

    /**
     * Shows all peers a word other than 0, and returns whether all show the same. They must be on
     * this node, and no frame may follow.
     */
    public boolean exchangeLastWord(long word) {
      boolean same = true;
      for (int peer = 0; peer < ranks.length; peer++) {
        same &= ranks[peer] == rank || shmLink(peer).exchangeLastWord(word);
      }
      return same;
    }

    @Override
    public void revokeZeroCopy() {
      inUse.forEach(ShmLink::revoke);
    }

    @Override
    public void close() {
      while (!inUse.isEmpty()) {
        inUse.removeLast().close();
      }
    }

    private ShmLink shmLink(int peer) {
      ShmLink link = links[peer];
      if (link == null) {
        Neighbour neighbour = neighbours.get(ranks[peer]);
        link =
            neighbour == null
                ? new ShmLink(peer, number, self(), buffers, SELF_BULK_BYTES)
                : new ShmLink(peer, number, neighbour, buffers, bulkBytes);
        links[peer] = link;
        inUse.add(link);
      }
      return link;
    }
  }

  /** Makes this rank's pool, for a node of the given ranks. */
  public ShmTransport(List<Integer> members, int rank) throws IOException {
    this.members = List.copyOf(members);
    this.rank = rank;
    this.buffers = new SharedBuffers(true);
    SharedDirectory.removeOrphans();
    this.file = SharedFile.create(QueuePool.SHARED_BYTES, true);
    try {
      // Enough for the first communicator, whatever fills the directory later.
      this.pool =
          new QueuePool(file, members.size() * (3 * ShmQueue.BYTES + 2 * ShmLink.SMALL_RING));
    } catch (IOException e) {
      file.close();
      throw e;
    }
    var _ = pool.allocate(members.size() * ShmQueue.BYTES);
  }

  /** Makes the transport of a rank that is alone on its node. */
  public ShmTransport(int rank) {
    this.members = List.of(rank);
    this.rank = rank;
    this.buffers = new SharedBuffers(false);
    this.file = null;
    this.pool = null;
  }

  /** Returns what the other members need to attach. */
  public byte[] address() {
    return file == null
        ? new byte[0]
        : new Message()
            .text(file.path().toString())
            .number(file.nonce())
            .number(ProcessHandle.current().pid())
            .number(file.descriptor())
            .toBytes();
  }

  /** Maps the other members' pools, given addresses by rank. */
  public void attach(List<byte[]> addresses) throws IOException {
    for (int peer : members) {
      if (peer != rank) {
        neighbours.put(peer, attach(peer, new Message.Reader(addresses.get(peer))));
      }
    }
  }

  /** Removes this rank's file from the directory, once all members have attached. */
  public void seal() {
    if (file != null) {
      file.unlink();
    }
  }

  public SharedBuffers buffers() {
    return buffers;
  }

  /**
   * Returns a channel, which takes no memory until it is used. The more ranks share the budget, the
   * shorter their bulk rings. A ring is best longer than the receiver's L2 cache, so that a write
   * need not take its line from there.
   *
   * @param number the same at both ends, and never used again
   * @param ranks of its peers, by their numbers in the channel
   */
  public Channel channel(long number, int[] ranks, int budgetBytes) {
    int near = 0;
    for (int other : ranks) {
      near += neighbours.containsKey(other) ? 1 : 0;
    }
    int share = Integer.highestOneBit(budgetBytes / Math.max(1, near)) / 2;
    return new Channel(number, ranks, Math.max(share, ShmLink.SMALL_RING));
  }

  /** Lets go of the queues and buffers that neighbours are done with. */
  public void tidy() {
    neighbours.values().forEach(Neighbour::tidy);
  }

  @Override
  public void close() {
    neighbours.values().forEach(neighbour -> neighbour.mappings().close());
    peerFiles.close();
    if (file != null) {
      file.close();
      // A neighbour may have been killed while a file of its own had a name.
      SharedDirectory.removeOrphans();
    }
  }

  private Neighbour attach(int peer, Message.Reader address) throws IOException {
    Path path = Path.of(address.text());
    long nonce = address.number();
    MemorySegment theirs = SharedFile.map(path, nonce, MapMode.READ_WRITE, peerFiles);
    var mappings = new PeerMappings(address.number());
    var neighbour =
        new Neighbour(
            requireNonNull(pool), firstQueueTo(peer), theirs, firstQueueTo(rank), mappings);
    if (mappings.canOpen(nonce, address.smallNumber())) {
      neighbour.setWeMapItsBuffers();
    }
    return neighbour;
  }

  private int firstQueueTo(int receiver) {
    return SharedFile.PAGE + members.indexOf(receiver) * ShmQueue.BYTES;
  }

  /** A rank sends to itself through private memory. */
  private static Neighbour self() {
    var own = new QueuePool(6 * SELF_BULK_BYTES);
    int first = own.allocate(ShmQueue.BYTES).offset();
    return new Neighbour(own, first, own.memory(), first, new PeerMappings(0));
  }
}
