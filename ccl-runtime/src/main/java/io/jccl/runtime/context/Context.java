package io.jccl.runtime.context;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.jccl.runtime.bootstrap.Bootstrap;
import io.jccl.runtime.bootstrap.BootstrapRoot;
import io.jccl.runtime.bootstrap.Contact;
import io.jccl.runtime.bootstrap.Hello;
import io.jccl.runtime.bootstrap.Lobby;
import io.jccl.runtime.bootstrap.Networks;
import io.jccl.runtime.bootstrap.Rendezvous;
import io.jccl.runtime.bootstrap.Roster;
import io.jccl.runtime.collective.host.Scratch;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.control.RankMap;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.device.GpuChoice;
import io.jccl.runtime.observe.BeanRegistration;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.observe.TraceFile;
import io.jccl.runtime.p2p.P2pEngine;
import io.jccl.runtime.p2p.ProgressThread;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.NetworkChannel;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.runtime.transport.shm.SharedBuffers;
import io.jccl.spi.NetworkProvider;
import io.jccl.spi.NetworkProvider.Member;
import io.jccl.topology.Hardware;
import io.jccl.topology.Topology;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * All that one rank has from one connect: its threads, its control connections and its shared
 * memory. Every communicator that stems from that connect stands on it, and the last to close frees
 * it. Safe for many threads.
 */
public final class Context {
  private final Settings settings;
  private final Bootstrap.Result job;
  private final Roster roster;
  private final boolean isNewcomer;
  private final Optional<Lobby> lobby;
  private final TraceFile trace;
  private final PeerTable peers;
  private final RankMap everyone;
  private final double ranksPerCore;
  private final double nicSpeed;
  private final GpuChoice gpuChoice;
  private final ProgressThread progressThread;
  private final ExecutorService asyncThreads;
  private final Scratch.Pool scratch = new Scratch.Pool();
  private final BeanRegistration bean;
  private int open;
  private long made;

  /**
   * Where a context comes from.
   *
   * @param meeting brings the ranks together
   * @param predecessor this rank's context in the job that has grown into this one
   */
  public record Origin(
      Function<Settings, Contact> meeting, Roster roster, @Nullable Context predecessor) {
    public static final Origin CONNECT = new Origin(Rendezvous::meet, Roster.NONE, null);
  }

  private Context(Settings settings, Origin origin, Bootstrap.Result job, TraceFile trace) {
    this.roster = origin.roster;
    this.isNewcomer = roster.generation() > 0 && origin.predecessor == null;
    this.lobby = Lobby.of(settings);
    this.settings = settings;
    this.job = job;
    this.trace = trace;
    this.peers = new PeerTable(job.peers(), job.sites(), roster);
    this.everyone = peers.everyone(settings.rank());
    Topology topology = peers.topologyOf(everyone);
    this.ranksPerCore = topology.ranksPerCore();
    this.nicSpeed = topology.level(1).bytesPerSecond();
    this.gpuChoice =
        origin.predecessor != null
            ? origin.predecessor.gpuChoice
            : new GpuChoice(job.secret(), settings.cudaDevice(), peers.seatOf(settings.rank()));
    this.progressThread = new ProgressThread(job.control(), settings.rank());
    this.asyncThreads =
        Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("jccl-async-" + settings.rank()).factory());
    this.bean = new BeanRegistration(settings.rank(), settings.size(), job.control()::straggler);
    gpuChoice.register();
    job.control().onEachTick(this::tick);
  }

  /** Connects to the job, and returns the first communicator that is made on the context. */
  public static <C> C connect(Settings settings, Origin origin, Function<Context, C> first) {
    var trace = new TraceFile(settings.traceFile());
    if (settings.rank() == 0) {
      trace.start();
    }
    Contact contact = origin.meeting.apply(settings);
    var context = new Context(settings, origin, Bootstrap.run(settings, contact, trace), trace);
    context.retain();
    try (ControlPlane.Creation _ = context.job.creation()) {
      return first.apply(context);
    } finally {
      context.release();
    }
  }

  /** Returns the settings, whose rank and size are the job's. */
  public Settings settings() {
    return settings;
  }

  public ControlPlane control() {
    return job.control();
  }

  public PeerTable peers() {
    return peers;
  }

  public RankMap everyone() {
    return everyone;
  }

  public Hardware hardware() {
    return job.hardware().get();
  }

  public GpuChoice gpuChoice() {
    return gpuChoice;
  }

  public ProgressThread progressThread() {
    return progressThread;
  }

  /** Returns the threads of asynchronous calls, of which each communicator takes one at a time. */
  public Executor asyncThreads() {
    return asyncThreads;
  }

  public Scratch takeScratch() {
    return scratch.take();
  }

  public SharedBuffers.Owner newBufferOwner() {
    return job.node().buffers().newOwner();
  }

  public synchronized Timeline newTimeline(long id, int ranks) {
    return trace.isOn()
        ? new Timeline(new Timeline.Place(settings.rank(), Hello.THIS_HOST, id, ranks), made++)
        : Timeline.OFF;
  }

  public boolean isOfOneJobWith(Context other) {
    return lineage().equals(other.lineage());
  }

  public boolean isNewcomer() {
    return isNewcomer;
  }

  public Optional<Lobby> lobby() {
    return lobby;
  }

  /** Returns where this rank listens, unless it is alone. */
  public Optional<InetAddress> address() {
    return Optional.of(job.address()).filter(_ -> settings.size() > 1);
  }

  /** Returns the names of the NICs that this rank has been given; none for any. */
  public List<String> nics() {
    return job.nics();
  }

  /** Describes the network between nodes, unless there is one node. */
  public Optional<String> network() {
    return Optional.ofNullable(job.network()).map(Networks.Chosen::description);
  }

  /** Describes some ranks to the job that they will grow into. */
  public Roster rosterOf(RankMap ranks) {
    return new Roster(
        lineage(),
        roster.generation(),
        Arrays.stream(ranks.jobRanks())
            .mapToObj(rank -> new Roster.Member(peers.idOf(rank), peers.seatOf(rank)))
            .toList());
  }

  /** Returns how to wait. The ranks of other communicators want the cores too. */
  public IdleStrategy.Pace pace(boolean spansNodes) {
    return IdleStrategy.Pace.of(ranksPerCore, spansNodes);
  }

  /**
   * Returns a communicator's links for one purpose, which take nothing until they are used.
   *
   * @param channel 0 or 1
   * @param budgetBytes what its bulk rings in shared memory take together, about
   */
  public Links links(
      Supervisor supervisor, long id, int channel, boolean spansNodes, int budgetBytes) {
    RankMap ranks = supervisor.ranks();
    long number = 2 * id + channel;
    NetworkChannel network = null;
    if (spansNodes) {
      NetworkProvider provider = networkProvider();
      network =
          new NetworkChannel(
              () -> {
                Member member = member(ranks, "channel " + number);
                return channel == P2pEngine.CHANNEL
                    ? provider.openOneSided(member)
                    : provider.open(member);
              },
              provider.maxPayload(),
              (bytes, peer) -> supervisor.send(peer, channel, bytes));
    }
    return new Links(
        job.node().channel(number, ranks.jobRanks(), budgetBytes),
        network,
        new TrafficCounters(ranks.size()));
  }

  /** Returns the kind of network between nodes, of which there must be several. */
  public NetworkProvider networkProvider() {
    return requireNonNull(job.network()).provider();
  }

  /** Returns this rank as a member of a network, which the purpose tells from all others. */
  public Member member(RankMap ranks, String purpose) {
    return new Member(
        ranks.rank(),
        ranks.size(),
        job.address(),
        job.secret() + purpose,
        job.nics(),
        nicSpeed,
        settings.ports());
  }

  /** Returns a communicator's place and transports, for the log. */
  public String describe(RankMap ranks, Topology topology) {
    int node = topology.nodeOf(ranks.rank());
    long near = IntStream.range(0, ranks.size()).filter(r -> topology.nodeOf(r) == node).count();
    return "%s at %s of %s is on node %s, with %s within it and %s beyond it. %s"
        .formatted(
            ranks.nameOf(ranks.rank()),
            job.address(),
            ranks.size(),
            node,
            near == 1 ? "no peer" : "shared memory",
            near == ranks.size() ? "no peer" : network().orElseThrow(),
            ranks.rank() == 0 ? "The topology has " + topology + "." : "")
        .strip();
  }

  public synchronized void retain() {
    open++;
  }

  public void release() {
    synchronized (this) {
      if (--open > 0) {
        return;
      }
    }
    // The other ranks' timelines come to rank 0.
    if (trace.isOn()
        && settings.rank() == 0
        && !control().awaitOthers(settings.size(), Timeout.of(settings.callTimeout()))) {
      System.getLogger("io.jccl")
          .log(
              Level.WARNING, "Rank 0 has closed, and waits no longer for the ranks that have not.");
    }
    Optional.ofNullable(job.root()).ifPresent(BootstrapRoot::close);
    lobby.ifPresent(Lobby::close);
    bean.close();
    asyncThreads.shutdown();
    progressThread.close();
    control().close(null);
    job.node().close();
    scratch.close();
    gpuChoice.unregister();
  }

  private void tick() {
    job.node().tidy();
    bean.tick(control().hasWarnedOfStraggler());
    BootstrapRoot root = job.root();
    lobby.ifPresent(Lobby::serve);
    if (root != null) {
      root.answerLatecomers(control()::isLost, lobby.orElse(null));
    }
  }

  /** It crosses the network, and so must not give the secret away. */
  private String lineage() {
    return roster.generation() > 0
        ? roster.lineage()
        : UUID.nameUUIDFromBytes(job.secret().getBytes(UTF_8)).toString();
  }
}
