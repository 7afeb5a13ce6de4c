package io.jccl.runtime.transport.shm;

import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Another rank of this node. Each of the two has a queue at a fixed place, in which it announces
 * the others that it makes: a channel's number, and an offset. Safe for many threads.
 */
final class Neighbour {
  private final QueuePool pool;
  private final MemorySegment theirs;
  private final ShmQueue out;
  private final ShmQueue in;
  private final PeerMappings mappings;
  private final Map<Long, ShmQueue> unclaimed = new HashMap<>();
  private final Set<Long> expected = new HashSet<>();
  private long announced;
  private volatile long heard;

  Neighbour(QueuePool pool, int out, MemorySegment theirs, int in, PeerMappings mappings) {
    this.pool = pool;
    this.theirs = theirs;
    this.out = new ShmQueue(pool.memory(), out);
    this.in = new ShmQueue(theirs, in);
    this.mappings = mappings;
  }

  QueuePool pool() {
    return pool;
  }

  /** Returns the neighbour's pool. */
  MemorySegment theirs() {
    return theirs;
  }

  PeerMappings mappings() {
    return mappings;
  }

  boolean mapsOurBuffers() {
    return out.receiverMapsBuffers();
  }

  void setWeMapItsBuffers() {
    in.setReceiverMapsBuffers();
  }

  /** Makes an empty queue for a channel, and announces it. Returns null if that has to wait. */
  synchronized QueuePool.@Nullable Block announce(long channel) {
    if (announced - out.released() >= ShmQueue.CELLS) {
      return null;
    }
    QueuePool.Block block = pool.allocate(ShmQueue.BYTES);
    pool.memory().asSlice(block.offset(), block.bytes()).fill((byte) 0);
    out.publish(announced++, block.offset(), channel);
    return block;
  }

  /** Keeps a channel's queue for {@link #claim}, even if its sender has closed by then. */
  synchronized void expect(long channel) {
    expected.add(channel);
  }

  synchronized void stopExpecting(long channel) {
    expected.remove(channel);
  }

  /**
   * Returns how many announcements have been read, or MAX_VALUE if one is unread. It takes no lock.
   */
  long announcements() {
    long known = heard;
    return ShmQueue.isOf(in.stamp(known), known) ? Long.MAX_VALUE : known;
  }

  /** Returns the neighbour's queue for a channel, once, or else {@link ShmQueue#NONE}. */
  synchronized ShmQueue claim(long channel) {
    readAnnouncements();
    ShmQueue queue = unclaimed.isEmpty() ? null : unclaimed.remove(channel);
    return queue == null ? ShmQueue.NONE : queue;
  }

  /** Lets go of the queues and buffers that the neighbour is done with. */
  synchronized void tidy() {
    readAnnouncements();
    for (var queues = unclaimed.entrySet().iterator(); queues.hasNext(); ) {
      Map.Entry<Long, ShmQueue> queue = queues.next();
      if (queue.getValue().isSenderClosed() && !expected.contains(queue.getKey())) {
        queue.getValue().detach();
        queues.remove();
      }
    }
    mappings.dropFreed();
  }

  private void readAnnouncements() {
    while (ShmQueue.isOf(in.stamp(heard), heard)) {
      unclaimed.put(in.fingerprint(heard), new ShmQueue(theirs, (int) in.stamp(heard)));
      long read = heard + 1;
      heard = read;
      in.setReleased(read);
    }
  }
}
