package io.jccl.runtime.p2p;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.Messages;
import io.jccl.runtime.control.Frames;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.NetworkChannel;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.spi.LinkBrokenException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of a {@link P2pEngine}, for the one thread that holds its lock. A rank polls only the
 * peers that it has named, or that have woken it.
 */
final class P2pState {
  private static final int SHORTCUTS_IN_A_ROW = 256;
  private static final long BETWEEN_WAKE_UPS_NANOS = 100_000_000;
  private static final byte[] WAKE_UP = {};

  private final P2pEngine p2p;
  private final Supervisor supervisor;
  private final Links links;
  private final int rank;
  private final int size;
  private final int eagerLimit;
  private final Mailbox mailbox = new Mailbox(this::hasLeft);
  private final @Nullable Endpoint[] byRank;
  private final List<Endpoint> endpoints = new ArrayList<>();
  private final Map<Integer, WindowTarget> targets = new HashMap<>();

  private final UnreadyQueue unready = new UnreadyQueue();
  private final KernelRuns kernels = new KernelRuns();

  /** What the supervisor has learnt. Any thread may add to it. */
  private final Queue<Runnable> news = new ConcurrentLinkedQueue<>();

  private final BitSet left = new BitSet();
  private final BitSet cut = new BitSet();
  private @Nullable BounceBuffers bounceBuffers;
  private volatile boolean isUsed;
  private int others;
  private int shortcuts;
  private boolean closing;

  P2pState(P2pEngine p2p, Supervisor supervisor, Links links, int eagerLimit) {
    this.p2p = p2p;
    this.supervisor = supervisor;
    this.links = links;
    this.rank = supervisor.ranks().rank();
    this.size = supervisor.ranks().size();
    this.eagerLimit = eagerLimit;
    this.byRank = new Endpoint[size];
    this.others = size - 1;
  }

  P2pEngine p2p() {
    return p2p;
  }

  int rank() {
    return rank;
  }

  int eagerLimit() {
    return eagerLimit;
  }

  Mailbox mailbox() {
    return mailbox;
  }

  UnreadyQueue unready() {
    return unready;
  }

  KernelRuns kernels() {
    return kernels;
  }

  TrafficCounters traffic() {
    return links.traffic();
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

  /** Returns whether there has been any request or peer. Any thread may call it. */
  boolean isUsed() {
    return isUsed;
  }

  /** Returns whether a rank has closed or, for ANY_SOURCE, whether all others have. */
  boolean hasLeft(int peer) {
    return peer == Messages.ANY_SOURCE ? others == 0 && size > 1 : peer >= 0 && left.get(peer);
  }

  /** Returns whether the network has its own puts and gets. */
  boolean isOneSided() {
    return network().network().oneSided().isPresent();
  }

  BounceBuffers bounceBuffers() {
    if (bounceBuffers == null) {
      bounceBuffers = new BounceBuffers(network().network().oneSided().orElseThrow());
    }
    return bounceBuffers;
  }

  /** Returns whether those can reach a peer yet. The peer has to make progress for them. */
  boolean reachesOneSided(int peer) {
    Endpoint other = endpoint(peer);
    other.out().noteTraffic();
    return other.isConnected() && network().connect(peer);
  }

  /** Precedes a look for a source's messages. */
  void expect(int source) {
    if (source >= 0) {
      var _ = endpoint(source);
    }
    // Before a wildcard is given up for lack of other ranks, it must see what this one has sent.
    Endpoint self = byRank[rank];
    boolean moved = source == Messages.ANY_SOURCE && hasLeft(source);
    while (moved && self != null) {
      moved = self.advance();
    }
  }

  WindowTarget targetOf(long header) {
    WindowTarget target = targets.get(FrameKind.labelOf(header));
    if (target == null) {
      throw new BadFrameException("is for no window");
    }
    return target;
  }

  Endpoint endpoint(int peer) {
    Endpoint known = byRank[peer];
    if (known == null) {
      known = new Endpoint(this, peer, new SendQueue(p2p, peer, eagerLimit));
      byRank[peer] = known;
      isUsed = true;
      if (!left.get(peer)) {
        endpoints.add(known);
        known.setLink(links.to(peer));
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

  void issue(MessageRequest request) {
    if (request.hasEnded()) {
      return;
    }
    if (!news.isEmpty()) {
      readNews();
    }
    noteUse();
    if (unready.admits(request) && request.canBegin()) {
      request.begin(this);
    } else {
      unready.add(request);
      p2p.needProgress();
    }
  }

  void noteUse() {
    if (!isUsed) {
      isUsed = true;
      p2p.needProgress();
    }
  }

  /** Returns whether a receive has been withdrawn before any message matched it. */
  boolean withdraw(Receive receive) {
    return unready.remove(receive) || mailbox.remove(receive);
  }

  /** Does a little of everything, and returns whether anything has happened. */
  boolean poll() {
    boolean moved = !news.isEmpty() && readNews();
    moved |= !kernels.isEmpty() && kernels.poll(this);
    moved |= !unready.isEmpty() && unready.beginThoseDue(this);
    var _ = links.progress();
    for (int i = 0; i < endpoints.size(); i++) {
      moved |= endpoints.get(i).advance();
    }
    return links.takeActivity() || moved;
  }

  /** Wakes the peers that have been sent something, and returns whether there is work left. */
  boolean wakePeers(long now) {
    boolean hasWork = !unready.isEmpty() || !kernels.isEmpty();
    for (Endpoint other : endpoints) {
      hasWork |= other.out().hasWork();
      if (other.out().takeWakeUp(now, BETWEEN_WAKE_UPS_NANOS) && other.peer() != rank) {
        supervisor.send(other.peer(), P2pEngine.CHANNEL, WAKE_UP);
      }
    }
    return hasWork;
  }

  /** Any thread may call this. */
  List<Frames> frames() {
    // A request that waits for a stream counts as a frame that this rank owes itself.
    int owed = unready.countOnHost() + (kernels.mayMoveAlone() ? 1 : 0);
    return Stream.concat(
            Stream.of(byRank).flatMap(Stream::ofNullable).map(Endpoint::frames),
            Stream.of(new Frames(rank, owed, 0)))
        .toList();
  }

  /** Any thread may call this. */
  void noteSender(int peer) {
    news.add(() -> endpoint(peer));
  }

  /** Any thread may call this. All that the peer has sent has been read by then. */
  void noteDeparture(int peer) {
    news.add(
        () -> {
          left.set(peer);
          others--;
          disconnect(peer);
          Optional.ofNullable(byRank[peer]).ifPresent(Endpoint::leave);
          expect(Messages.ANY_SOURCE);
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

  /** Takes no more messages. Returns false while earlier requests have yet to begin. */
  boolean tryToClose() {
    if (!closing && unready.isEmpty()) {
      closing = true;
      mailbox.close();
    }
    return closing;
  }

  private NetworkChannel network() {
    return requireNonNull(links.network());
  }

  private void disconnect(int peer) {
    if (!cut.get(peer)) {
      cut.set(peer);
      Endpoint known = byRank[peer];
      if (known != null) {
        known.setLink(null);
        endpoints.remove(known);
      }
      if (!links.isNear(peer)) {
        network().forget(peer);
      }
    }
  }

  private boolean readNews() {
    for (Runnable item = news.poll(); item != null; item = news.poll()) {
      item.run();
    }
    return true;
  }
}
