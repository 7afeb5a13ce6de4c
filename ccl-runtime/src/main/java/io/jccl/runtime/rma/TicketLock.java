package io.jccl.runtime.rma;

import static io.jccl.runtime.p2p.WindowPart.Atomic.ADD_TO_CONTROL;

import io.jccl.JcclException;
import io.jccl.RankFailedException;
import io.jccl.Window;
import io.jccl.runtime.p2p.WindowEndpoint;
import io.jccl.runtime.p2p.WindowPart;
import java.util.Set;

/**
 * Mellor-Crummey and Scott's fair reader-writer lock, which needs only fetch-and-add. Two words
 * count requests and releases, with readers in the upper half and writers in the lower.
 */
final class TicketLock implements Window.Lock {
  private static final long WRITER = 1;
  private static final long READER = 1L << Integer.SIZE;

  private final Windows owner;
  private final WindowEndpoint endpoint;
  private final WindowPart part;
  private final long share;

  private TicketLock(Windows owner, WindowEndpoint endpoint, WindowPart part, long share) {
    this.owner = owner;
    this.endpoint = endpoint;
    this.part = part;
    this.share = share;
  }

  /** Returns the lock of a rank's part, once it is held. */
  static TicketLock acquire(
      Windows owner, WindowEndpoint endpoint, WindowPart part, int rank, boolean exclusive) {
    var lock = new TicketLock(owner, endpoint, part, exclusive ? WRITER : READER);
    long ahead = lock.add(MappedPart.LOCK_REQUESTS, lock.share);
    endpoint.poll("a wait for the lock of", rank, () -> lock.isGranted(ahead, rank));
    owner.heldLocks().add(lock);
    return lock;
  }

  @Override
  public void close() {
    if (owner.heldLocks().remove(this)) {
      part.flush();
      var _ = add(MappedPart.LOCK_RELEASES, share);
    }
  }

  boolean isOf(WindowEndpoint window) {
    return endpoint == window;
  }

  /** Makes those who wait throw. A release would show them what may be half written. */
  void abandon() {
    try {
      if (owner.heldLocks().remove(this) && add(MappedPart.LOCK_ABANDONS, 1) == 0) {
        var _ = add(MappedPart.LOCK_ABANDONED_BY, owner.rank() + 1L);
      }
    } catch (JcclException _) {
      // The part's rank has closed or the communicator has failed, which ends the waits too.
    }
  }

  private boolean isGranted(long ahead, int rank) {
    long watched = share == WRITER ? -1 : READER - 1;
    if (((add(MappedPart.LOCK_RELEASES, 0) ^ ahead) & watched) == 0) {
      return true;
    }
    int holder = (int) add(MappedPart.LOCK_ABANDONED_BY, 0) - 1;
    if (holder >= 0) {
      throw new RankFailedException(
          "Rank %s closed while it held the lock of rank %s's part.".formatted(holder, rank),
          Set.of(holder));
    }
    return false;
  }

  private long add(int word, long value) {
    return part.atomic(ADD_TO_CONTROL, word, value, 0);
  }
}
