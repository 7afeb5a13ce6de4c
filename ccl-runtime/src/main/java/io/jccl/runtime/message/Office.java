package io.jccl.runtime.message;

import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.execute.Tally;
import io.jccl.runtime.shm.SharedBuffers;
import io.jccl.spi.LinkBrokenException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The state of a {@link Post}, for the one thread that holds its lock. Two ranks get acquainted by
 * knocks, which go through their supervisors, so a rank polls only peers that it deals with.
 */
final class Office {
  private static final int SHORTCUTS_IN_A_ROW = 256;

  private final Post post;
  private final int rank;
  private final int size;
  private final int eagerLimit;
  private final Supervisor supervisor;
  private final Directory directory;
  private final SharedBuffers buffers;
  private final Tally tally;
  private final Mailbox mailbox = new Mailbox(this::hasLeft);
  private final @Nullable Correspondent[] byRank;
  private final List<Correspondent> acquainted = new ArrayList<>();
  private final Map<Integer, Host> hosts = new HashMap<>();

  /** Operations that wait for a stream and, to keep their order, those issued after them. */
  private final Deque<Operation> unready = new ArrayDeque<>();

  /** What the supervisor has learnt. Any thread may add to it. */
  private final Queue<Runnable> news = new ConcurrentLinkedQueue<>();

  private final BitSet left = new BitSet();
  private final BitSet cut = new BitSet();
  private int others;
  private int shortcuts;
  private boolean closing;

  Office(Post post, Post.Parts parts, Tally tally) {
    this.post = post;
    this.rank = parts.settings().rank();
    this.size = parts.settings().size();
    this.eagerLimit = parts.settings().eagerLimit();
    this.supervisor = parts.supervisor();
    this.directory = parts.directory();
    this.buffers = parts.buffers();
    this.tally = tally;
    this.byRank = new Correspondent[size];
    this.others = size - 1;
  }

  Post post() {
    return post;
  }

  Directory directory() {
    return directory;
  }

  int eagerLimit() {
    return eagerLimit;
  }

  Mailbox mailbox() {
    return mailbox;
  }

  Tally tally() {
    return tally;
  }

  Map<Integer, Host> hosts() {
    return hosts;
  }

  List<Correspondent> acquainted() {
    return acquainted;
  }

  boolean isClosing() {
    return closing;
  }

  /** Returns whether a rank has closed or, for ANY_SOURCE, whether all others have. */
  boolean hasLeft(int peer) {
    return peer == Messages.ANY_SOURCE ? others == 0 && size > 1 : left.get(peer);
  }

  /** Before a wildcard is given up for lack of other ranks, it must see what this one has sent. */
  void collectOwnMessages(int source) {
    Correspondent self = byRank[rank];
    boolean moved = source == Messages.ANY_SOURCE && hasLeft(source);
    while (moved && self != null) {
      moved = self.advance();
    }
  }

  Host hostOf(long header) {
    Host host = hosts.get(Kind.labelOf(header));
    if (host == null) {
      throw new BadFrameException("is for no window");
    }
    return host;
  }

  Correspondent correspondent(int peer) {
    Correspondent known = byRank[peer];
    if (known == null) {
      known = new Correspondent(this, peer, new Outflow(peer, eagerLimit, buffers, tally));
      byRank[peer] = known;
      if (!left.get(peer)) {
        acquainted.add(known);
        known.setLink(directory.nearLink(peer));
        if (peer != rank) {
          supervisor.knock(peer, directory.addressFor(peer));
        }
      }
    }
    return known;
  }

  /** Returns a peer of this node, if a call may deal with it directly, ahead of all other work. */
  @Nullable Correspondent shortcutTo(int peer) {
    Correspondent known = byRank[peer];
    // Now and then a call takes the long way, on which that other work gets done.
    boolean due = ++shortcuts % SHORTCUTS_IN_A_ROW == 0;
    return !due && known != null && known.isNear() && unready.isEmpty() ? known : null;
  }

  void issue(Operation operation) {
    if (operation.hasEnded()) {
      return;
    }
    if (unready.isEmpty() && operation.canBegin()) {
      operation.begin(this);
    } else {
      unready.add(operation);
    }
  }

  /** Does a little of everything, and returns whether anything has happened. */
  boolean poll() {
    boolean moved = !news.isEmpty() && readNews();
    while (!unready.isEmpty() && unready.getFirst().canBegin()) {
      unready.removeFirst().begin(this);
      moved = true;
    }
    var _ = directory.progress();
    for (int i = 0; i < acquainted.size(); i++) {
      moved |= acquainted.get(i).advance();
    }
    return moved;
  }

  /** Any thread may call this. */
  void noteKnock(int peer, byte[] address) {
    news.add(
        () -> {
          Correspondent caller = correspondent(peer);
          if (directory.isFar(peer) && !left.get(peer)) {
            caller.setLink(directory.farLink(peer, address));
          }
        });
  }

  /** Any thread may call this. All that the peer has sent has been read by then. */
  void noteDeparture(int peer) {
    news.add(
        () -> {
          left.set(peer);
          others--;
          disconnect(peer);
          correspondent(peer).leave();
          collectOwnMessages(Messages.ANY_SOURCE);
          mailbox.failOrphans();
        });
  }

  /** Deals with what has gone wrong in any work here. */
  void report(RuntimeException trouble) {
    if (trouble instanceof LinkBrokenException && Thread.currentThread().isInterrupted()) {
      supervisor.giveUp("it was interrupted in moving a message.", trouble);
    } else if (trouble instanceof LinkBrokenException broken) {
      if (!cut.get(broken.peer())) {
        disconnect(broken.peer());
        supervisor.suspectLink(broken);
      }
    } else {
      Object why = trouble instanceof JcclException ? trouble.getMessage() : trouble;
      supervisor.giveUp("in moving a message, " + why, trouble);
    }
  }

  /** Takes no more messages. Returns false while earlier operations have yet to begin. */
  boolean tryToClose() {
    if (!closing && unready.isEmpty()) {
      closing = true;
      mailbox.close();
    }
    return closing;
  }

  private void disconnect(int peer) {
    if (!cut.get(peer)) {
      cut.set(peer);
      Correspondent known = byRank[peer];
      if (known != null) {
        known.setLink(null);
        acquainted.remove(known);
      }
      directory.forget(peer);
    }
  }

  private boolean readNews() {
    for (Runnable item = news.poll(); item != null; item = news.poll()) {
      item.run();
    }
    return true;
  }
}
