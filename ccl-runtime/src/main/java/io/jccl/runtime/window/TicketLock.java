package io.jccl.runtime.window;

import static io.jccl.runtime.message.Part.Atomic.ADD_TO_CONTROL;

import io.jccl.JcclException;
import io.jccl.RankFailedException;
import io.jccl.Window;
import io.jccl.runtime.message.Booth;
import io.jccl.runtime.message.Part;
import java.util.Set;

/**
 * Mellor-Crummey and Scott's fair reader-writer lock, which needs only fetch-and-add. Two words
 * count requests and releases, with readers in the upper half and writers in the lower.
 */
final class TicketLock implements Window.Lock {
  private static final long WRITER = 1;
  private static final long READER = 1L << Integer.SIZE;

  private final Windows owner;
  private final Booth booth;
  private final Part part;
  private final long share;

  private TicketLock(Windows owner, Booth booth, Part part, long share) {
    this.owner = owner;
    this.booth = booth;
    this.part = part;
    this.share = share;
  }

  /** Returns the lock of a rank's part, once it is held. */
  static TicketLock acquire(Windows owner, Booth booth, Part part, int rank, boolean exclusive) {
    var lock = new TicketLock(owner, booth, part, exclusive ? WRITER : READER);
    long ahead = lock.add(NearPart.LOCK_REQUESTS, lock.share);
    booth.poll("a wait for the lock of", rank, () -> lock.isGranted(ahead, rank));
    owner.heldLocks().add(lock);
    return lock;
  }

  @Override
  public void close() {
    if (owner.heldLocks().remove(this)) {
      part.flush();
      var _ = add(NearPart.LOCK_RELEASES, share);
    }
  }

  boolean isOf(Booth window) {
    return booth == window;
  }

  /** Makes those who wait throw. A release would show them what may be half written. */
  void abandon() {
    try {
      if (owner.heldLocks().remove(this) && add(NearPart.LOCK_ABANDONS, 1) == 0) {
        var _ = add(NearPart.LOCK_ABANDONED_BY, owner.rank() + 1L);
      }
    } catch (JcclException _) {
      // The part's rank has closed or the communicator has failed, which ends the waits too.
    }
  }

  private boolean isGranted(long ahead, int rank) {
    long watched = share == WRITER ? -1 : READER - 1;
    if (((add(NearPart.LOCK_RELEASES, 0) ^ ahead) & watched) == 0) {
      return true;
    }
    int holder = (int) add(NearPart.LOCK_ABANDONED_BY, 0) - 1;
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
