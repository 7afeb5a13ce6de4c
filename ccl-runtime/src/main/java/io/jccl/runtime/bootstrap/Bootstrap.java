package io.jccl.runtime.bootstrap;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.observe.TraceFile;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.runtime.transport.socket.Listener;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.CollectiveCheck.Outcomes;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.topology.Hardware;
import io.jccl.topology.Nic;
import io.jccl.topology.Site;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Connects one rank: the ranks meet, compare their settings, find their nodes and choose a network.
 * If that fails on any rank, it fails on all, and leaves nothing behind.
 */
public final class Bootstrap {
  /** Of ranks whose settings differ, so many tell theirs. */
  private static final int MOST_TELLERS = 8;

  private final Settings settings;
  private final int rank;
  private final Contact contact;
  private final ControlPlane control;
  private final CollectiveCheck check = new CollectiveCheck(this::allGather, this::nameOf);
  private List<PeerInfo> peers = List.of();
  private @Nullable ShmTransport node;

  /**
   * What one rank has once it is connected.
   *
   * @param creation under way for the job's own communicator
   * @param address where its transports listen
   * @param network null if there is one node
   * @param nics the names of those assigned to this rank; none for any
   * @param root on rank 0, what goes on answering at the rendezvous
   */
  public record Result(
      ControlPlane control,
      ControlPlane.Creation creation,
      String secret,
      InetAddress address,
      List<PeerInfo> peers,
      List<Site> sites,
      Supplier<Hardware> hardware,
      ShmTransport node,
      Networks.@Nullable Chosen network,
      List<String> nics,
      @Nullable BootstrapRoot root) {}

  /** Asking hwloc starts a process and an XML parser, and its answer does not change. */
  private static final class Detected {
    static final Hardware HARDWARE = Hardware.detect();
  }

  private Bootstrap(Settings settings, Contact contact, ControlPlane control) {
    this.settings = settings;
    this.rank = settings.rank();
    this.contact = contact;
    this.control = control;
  }

  public static Result run(Settings settings, Contact contact, TraceFile trace) {
    Bootstrap bootstrap = null;
    try {
      bootstrap = new Bootstrap(settings, contact, new ControlPlane(contact.terms(), trace));
      return bootstrap.connect();
    } catch (IOException e) {
      abandon(contact, null, e);
      throw new JcclException("The other ranks cannot be watched: " + e.getMessage(), e);
    } catch (RuntimeException | Error e) {
      abandon(contact, bootstrap, e);
      throw e;
    }
  }

  private static void abandon(Contact contact, @Nullable Bootstrap begun, Throwable cause) {
    Optional.ofNullable(contact.root()).ifPresent(BootstrapRoot::close);
    if (begun == null) {
      Optional.ofNullable(contact.terms().listener()).ifPresent(Listener::close);
    } else {
      Optional.ofNullable(begun.node).ifPresent(ShmTransport::close);
      begun.control.close(String.valueOf(cause.getMessage()));
    }
  }

  private Result connect() {
    ControlPlane.Creation creation = control.beginCreation();
    var networks = new Networks(settings.network());
    peers = everywhere(() -> ownInfo(networks).encode()).stream().map(PeerInfo::decode).toList();
    control.introduce(
        peer -> requireNonNull(peers.get(peer).address()), peer -> peers.get(peer).isInThisJvm());
    requireSameSettings();
    List<Integer> neighbours =
        IntStream.range(0, peers.size())
            .filter(r -> peers.get(r).host().equals(peers.get(rank).host()))
            .boxed()
            .toList();
    boolean sharesMemory = shareMemory(neighbours);
    var given = new AtomicReference<Hardware>();
    Supplier<Hardware> hardware =
        () -> Objects.requireNonNullElseGet(given.get(), () -> Detected.HARDWARE);
    List<Site> sites =
        sitesOf(
            () -> {
              settings
                  .topologyFile()
                  .map(file -> Hardware.readOver(file, () -> Detected.HARDWARE))
                  .ifPresent(given::set);
              boolean needsNics = given.get() != null || neighbours.size() < peers.size();
              Hardware known = needsNics ? hardware.get() : Hardware.detectNumaNodes();
              return Site.of(known, sharesMemory ? neighbours.getFirst() : rank, settings.podId());
            });
    List<Nic> nics = List.of();
    if (sites.stream().anyMatch(site -> site.network().ports() > 1)) {
      nics = ownNics(sites, hardware.get());
      Site own = sites.get(rank).using(nics);
      sites = sitesOf(() -> own);
    }
    String secret = contact.terms().secret();
    Networks.Chosen network =
        sites.stream().allMatch(site -> site.node() == 0)
            ? null
            : networks.choose(
                check,
                peers.getFirst().networks(),
                new Member(
                    rank, peers.size(), contact.address(), secret, List.of(), 0, settings.ports()));
    return new Result(
        control,
        creation,
        secret,
        contact.address(),
        peers,
        sites,
        hardware,
        requireNonNull(node),
        network,
        nics.stream().flatMap(nic -> nic.names().stream()).toList(),
        contact.root());
  }

  private List<Site> sitesOf(Supplier<Site> own) {
    return everywhere(() -> own.get().encode()).stream().map(Site::decode).toList();
  }

  /** Containers of one host have its NICs in common, though they share no memory. */
  private List<Nic> ownNics(List<Site> sites, Hardware hardware) {
    List<Integer> onHost =
        IntStream.range(0, sites.size())
            .filter(r -> sites.get(r).host() == sites.get(rank).host())
            .boxed()
            .toList();
    int[] numaNodes = onHost.stream().mapToInt(r -> sites.get(r).numaNode()).toArray();
    return hardware.assignNics(numaNodes).get(onHost.indexOf(rank));
  }

  private PeerInfo ownInfo(Networks networks) {
    Listener listener = contact.terms().listener();
    return new PeerInfo(
        Hello.THIS_PROCESS,
        PeerInfo.THIS_JVM,
        SharedDirectory.identity() + " " + settings.nodeId(),
        listener == null ? null : listener.address(),
        CollectiveCheck.hashOf(settings.agreed().toString()),
        networks.candidates());
  }

  /** Fails, in the same words on all ranks, if any two differ in a setting that they must share. */
  private void requireSameSettings() {
    Map<Long, Integer> firstWith = new HashMap<>();
    for (int peer = 0; peer < peers.size(); peer++) {
      firstWith.putIfAbsent(peers.get(peer).settingsHash(), peer);
    }
    if (firstWith.size() > 1) {
      List<Integer> tellers = firstWith.values().stream().sorted().limit(MOST_TELLERS).toList();
      Map<String, String> told = tellers.contains(rank) ? settings.agreed() : Map.of();
      List<byte[]> all = allGather(SettingsDifferences.encode(told));
      throw new JcclException(
          "Connecting failed: " + SettingsDifferences.describe(all, tellers, this::nameOf));
    }
  }

  /** If any rank of a host cannot share memory, all do without, and each is a node of its own. */
  private boolean shareMemory(List<Integer> neighbours) {
    IntPredicate isNear = Set.copyOf(neighbours)::contains;
    Outcomes made =
        check.attempt(
            explained(
                () -> {
                  node =
                      neighbours.size() == 1
                          ? new ShmTransport(rank)
                          : new ShmTransport(neighbours, rank);
                  return node.address();
                }));
    Optional<String> early = made.firstTrouble(isNear);
    Outcomes attached =
        check.attempt(
            explained(
                () -> {
                  if (early.isEmpty()) {
                    requireNonNull(node).attach(made.values());
                  }
                  return new byte[0];
                }));
    Optional<String> trouble = early.or(() -> attached.firstTrouble(isNear));
    if (trouble.isPresent()) {
      Optional.ofNullable(node).ifPresent(ShmTransport::close);
      node = new ShmTransport(rank);
      if (rank == neighbours.getFirst()) {
        System.getLogger("io.jccl")
            .log(Level.WARNING, "This host's ranks fall back on the network: " + trouble.get());
      }
    }
    requireNonNull(node).seal();
    return trouble.isEmpty();
  }

  private static CollectiveCheck.Step<byte[]> explained(CollectiveCheck.Step<byte[]> step) {
    return () -> {
      try {
        return step.run();
      } catch (IOException e) {
        throw new JcclException(SharedDirectory.explain(e), e);
      }
    };
  }

  /** A rank with a bad setting throws just that, and the others name it. */
  private List<byte[]> everywhere(CollectiveCheck.Step<byte[]> step) {
    Outcomes outcomes = check.attempt(step);
    if (outcomes.own() instanceof RuntimeException own) {
      throw own;
    }
    Optional<String> trouble = outcomes.firstTrouble(_ -> true);
    if (trouble.isPresent()) {
      throw new JcclException("Connecting failed: " + trouble.get());
    }
    return outcomes.values();
  }

  private List<byte[]> allGather(byte[] own) {
    return control.allGather(own, peers.isEmpty(), settings.connectTimeout(), this::nameOf);
  }

  private String nameOf(int other) {
    return "rank " + other + (peers.isEmpty() ? "" : " (" + peers.get(other).process() + ")");
  }
}
