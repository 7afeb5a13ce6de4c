package io.jccl.runtime.p2p;

import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedBuffers;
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
 * The state of a {@link P2pEngine}, for the one thread that holds its lock. Two ranks get
 * acquainted by knocks, which go through their supervisors, so a rank polls only peers that it
 * deals with.
 */
final class P2pState {
  private static final int SHORTCUTS_IN_A_ROW = 256;

  private final P2pEngine p2p;
  private final int rank;
  private final int size;
  private final int eagerLimit;
  private final Supervisor supervisor;
  private final Directory directory;
  private final SharedBuffers buffers;
  private final TrafficCounters traffic;
  private final Mailbox mailbox = new Mailbox(this::hasLeft);
  private final @Nullable Endpoint[] byRank;
  private final List<Endpoint> endpoints = new ArrayList<>();
  private final Map<Integer, WindowTarget> targets = new HashMap<>();

  /** Operations that wait for a stream and, to keep their order, those issued after them. */
  private final Deque<MessageRequest> unready = new ArrayDeque<>();

  /** What the supervisor has learnt. Any thread may add to it. */
  private final Queue<Runnable> news = new ConcurrentLinkedQueue<>();

  private final BitSet left = new BitSet();
  private final BitSet cut = new BitSet();
  private int others;
  private int shortcuts;
  private boolean closing;

  P2pState(P2pEngine p2p, P2pEngine.Parts parts, TrafficCounters traffic) {
    this.p2p = p2p;
    this.rank = parts.settings().rank();
    this.size = parts.settings().size();
    this.eagerLimit = parts.settings().eagerLimit();
    this.supervisor = parts.supervisor();
    this.directory = parts.directory();
    this.buffers = parts.buffers();
    this.traffic = traffic;
    this.byRank = new Endpoint[size];
    this.others = size - 1;
  }

  P2pEngine p2p() {
    return p2p;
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

  TrafficCounters traffic() {
    return traffic;
  }

  Map<Integer, WindowTarget> targets() {
    return targets;
  }

  List<Endpoint> endpoints() {
    return endpoints;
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
    Endpoint self = byRank[rank];
    boolean moved = source == Messages.ANY_SOURCE && hasLeft(source);
    while (moved && self != null) {
      moved = self.advance();
    }
  }

  WindowTarget targetOf(long header) {
    WindowTarget host = targets.get(FrameKind.labelOf(header));
    if (host == null) {
      throw new BadFrameException("is for no window");
    }
    return host;
  }

  Endpoint endpoint(int peer) {
    Endpoint known = byRank[peer];
    if (known == null) {
      known = new Endpoint(this, peer, new SendQueue(peer, eagerLimit, buffers, traffic));
      byRank[peer] = known;
      if (!left.get(peer)) {
        endpoints.add(known);
        known.setLink(directory.nearLink(peer));
        if (peer != rank) {
          supervisor.knock(peer, directory.addressFor(peer));
        }
      }
    }
    return known;
  }

  /** Returns a peer of this node, if a call may deal with it directly, ahead of all other work. */
  @Nullable Endpoint shortcutTo(int peer) {
    Endpoint known = byRank[peer];
    // Now and then a call takes the long way, on which that other work gets done.
    boolean due = ++shortcuts % SHORTCUTS_IN_A_ROW == 0;
    return !due && known != null && known.isNear() && unready.isEmpty() ? known : null;
  }

  void issue(MessageRequest operation) {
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
    for (int i = 0; i < endpoints.size(); i++) {
      moved |= endpoints.get(i).advance();
    }
    return moved;
  }

  /** Any thread may call this. */
  void noteKnock(int peer, byte[] address) {
    news.add(
        () -> {
          Endpoint caller = endpoint(peer);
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
          endpoint(peer).leave();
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
      Endpoint known = byRank[peer];
      if (known != null) {
        known.setLink(null);
        endpoints.remove(known);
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
