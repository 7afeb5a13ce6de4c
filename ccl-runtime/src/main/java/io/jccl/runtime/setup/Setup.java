package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.p2p.Directory;
import io.jccl.runtime.rendezvous.Deadline;
import io.jccl.runtime.rendezvous.Meeting;
import io.jccl.runtime.rendezvous.Rendezvous;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.runtime.transport.socket.Sockets;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.topology.Hardware;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The way from a rendezvous to working links: ranks agree, find their nodes, and open a network.
 */
public final class Setup {
  private final Settings settings;
  private final Meeting meeting;
  private final Exchange exchange;
  private final NetworkSetup network;
  private @Nullable NodeSetup node;
  private @Nullable Listener door;

  /** Asking hwloc starts a process, and its answer does not change. */
  private static final class Detected {
    static final Hardware HARDWARE = Hardware.detect();
  }

  private Setup(Settings settings, Meeting meeting, Runnable guard) {
    this.settings = settings;
    this.meeting = meeting;
    this.exchange = Exchange.over(meeting.star(), new Deadline(settings.connectTimeout(), guard));
    this.network = new NetworkSetup(settings.network());
  }

  /**
   * Sets one rank up. If that fails on any rank, it fails on all, and leaves nothing behind.
   *
   * @param guard may end a wait for other ranks, by throwing
   */
  public static Wiring run(Settings settings, Meeting meeting, Runnable guard) {
    var setup = new Setup(settings, meeting, guard);
    try {
      return setup.connect();
    } catch (RuntimeException e) {
      setup.abort(e);
      throw e;
    }
  }

  private Wiring connect() {
    door = Rendezvous.listen(new InetSocketAddress(meeting.address(), 0));
    List<Card> cards =
        exchange.allGather(ownCard(door).encode()).stream().map(Card::decode).toList();
    Card.requireAgreement(cards, meeting.star().names());
    node = new NodeSetup(exchange, cards);
    node.run();
    Hardware given = settings.topologyFile().map(Hardware::read).orElse(null);
    Supplier<Hardware> hardware = () -> given == null ? Detected.HARDWARE : given;
    boolean oneNode = cards.stream().map(Card::host).distinct().count() == 1;
    Site site =
        Site.of(
            given == null && oneNode ? Hardware.detectNumaNodes() : hardware.get(),
            node.node(),
            settings.podId());
    List<Site> sites = exchange.allGather(site.encode()).stream().map(Site::decode).toList();
    String identity = cards.getFirst().nonce();
    if (sites.stream().mapToInt(Site::node).distinct().count() > 1) {
      network.run(exchange, cards.getFirst().networks(), member(identity));
    }
    return new Wiring(
        settings,
        meeting,
        identity,
        new Links(node.forCalls(), network.network(), new TrafficCounters(settings.size())),
        new Directory(
            settings.rank(),
            node.forMessages(),
            () -> network.openForMessages(member(identity + " messages"))),
        network.describe(),
        () -> network.openForProxy(member(identity + " proxy")),
        door,
        cards.stream().map(Card::door).toList(),
        rank -> cards.get(rank).process().equals(Card.THIS_PROCESS),
        Topology.of(sites),
        hardware,
        site,
        node.localRank(),
        cards.stream().map(Card::liveness).min(Comparator.naturalOrder()).orElseThrow());
  }

  private Member member(String purpose) {
    String secret = meeting.secret() + purpose;
    return new Member(settings.rank(), settings.size(), meeting.address(), secret);
  }

  private Card ownCard(Listener listener) {
    return new Card(
        settings.agreed(),
        SharedDirectory.identity() + " " + settings.nodeId(),
        network.candidates(),
        settings.livenessTimeout(),
        Sockets.newSecret(),
        Card.THIS_PROCESS,
        listener.address());
  }

  private void abort(RuntimeException trouble) {
    if (node != null) {
      node.close();
    }
    if (door != null) {
      door.close();
    }
    network.close();
    meeting
        .star()
        .abort(
            trouble instanceof JcclException shared
                ? shared
                : new JcclException("Connecting failed: " + exchange.blame(trouble)));
  }
}
