package io.jccl.selector;

import static io.jccl.selector.Parameter.ALPHA;
import static io.jccl.selector.Parameter.BETA;
import static io.jccl.selector.Parameter.CHUNK;
import static io.jccl.selector.Parameter.CONTENTION;
import static io.jccl.selector.Parameter.EAGER_LIMIT;
import static io.jccl.selector.Parameter.GAMMA;
import static io.jccl.selector.Parameter.MESSAGE;
import static io.jccl.selector.Parameter.RANGE;
import static io.jccl.selector.Parameter.RENDEZVOUS;
import static io.jccl.selector.Parameter.SHARED_BETA;
import static io.jccl.selector.Parameter.SWITCH;

import io.jccl.algorithms.flat.Step;
import io.jccl.algorithms.plan.Hierarchy;
import io.jccl.algorithms.plan.Phase;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.schedule.Form;
import io.jccl.topology.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Prices a plan's steps on a topology. It uses only arithmetic that gives the same bits on every
 * JVM, since all ranks must come to the same choice.
 */
public final class CostModel {
  /**
   * How many rounds of a host-driven device call are under way at once, so that one hides the
   * other.
   */
  public static final int DEVICE_ROUNDS = 2;

  /** The channels of a kernel that spans nodes, and the size of their slots, memory permitting. */
  public static final int PROXY_CHANNELS = 8;

  public static final int PROXY_SLOT_BYTES = 256 << 10;

  /** What one channel takes of a small call. */
  private static final int PROXY_SMALL_BYTES = PROXY_SLOT_BYTES / 16;

  private final Hierarchy hierarchy;
  private final List<LinkCosts> levels;
  private final Map<Correction, Double> corrections;
  private final boolean onDevice;
  private final boolean inOneKernel;
  private final double launchSeconds;
  private final double ranksPerCore;
  private final long scratchBytes;

  /** Makes a model that prices device calls, if the topology is of GPUs, as one kernel each. */
  public CostModel(Topology topology, Profile profile, long scratchBytes) {
    this(topology, profile, scratchBytes, Execution.ONE_KERNEL);
  }

  /** Makes a model, for which the way of device calls counts only if the topology is of GPUs. */
  public CostModel(Topology topology, Profile profile, long scratchBytes, Execution onGpus) {
    this.hierarchy = new Hierarchy(topology.ranks());
    this.onDevice =
        switch (topology.level(0).link()) {
          case NVSWITCH, NVLINK, XGMI, PCIE -> true;
          default -> false;
        };
    this.inOneKernel = onDevice && onGpus == Execution.ONE_KERNEL;
    this.launchSeconds = onDevice ? profile.launchSeconds().orElse(LinkCosts.LAUNCH_SECONDS) : 0;
    List<LinkCosts> costs = new ArrayList<>();
    for (int i = 0; i < Hierarchy.LEVELS; i++) {
      LinkCosts defaults = LinkCosts.defaults(i, topology.level(i), onDevice);
      if (!onDevice) {
        costs.add(profile.applyTo(i, defaults));
      } else if (i == 0) {
        costs.add(
            profile.applyTo(
                Profile.GPU,
                inOneKernel ? defaults.withFences(topology.level(0).link()) : defaults));
      } else {
        costs.add(profile.applyTo(i, defaults).behindProxy());
      }
    }
    // Without the one kernel, a message takes a launch to pack it and another to reduce it.
    double launches = inOneKernel ? 0 : 2 * launchSeconds;
    this.levels = costs.stream().map(link -> link.plus(MESSAGE, launches)).toList();
    this.corrections = onDevice ? Map.of() : profile.corrections(hierarchy.levels().getLast());
    this.ranksPerCore = topology.ranksPerCore();
    this.scratchBytes = scratchBytes;
  }

  private CostModel(CostModel model, List<LinkCosts> levels, Map<Correction, Double> corrections) {
    this.hierarchy = model.hierarchy;
    this.onDevice = model.onDevice;
    this.inOneKernel = model.inOneKernel;
    this.launchSeconds = model.launchSeconds;
    this.levels = levels;
    this.corrections = corrections;
    this.ranksPerCore = model.ranksPerCore;
    this.scratchBytes = model.scratchBytes;
  }

  /** Returns this model with one parameter changed. */
  CostModel with(int level, Parameter parameter, double value) {
    List<LinkCosts> changed = new ArrayList<>(levels);
    changed.set(level, level(level).with(parameter, value));
    return new CostModel(this, changed, corrections);
  }

  CostModel with(Correction correction, double factor) {
    Map<Correction, Double> changed = new HashMap<>(corrections);
    changed.put(correction, factor);
    return new CostModel(this, levels, changed);
  }

  double factor(Correction correction) {
    return corrections.getOrDefault(correction, 1.0);
  }

  public Hierarchy hierarchy() {
    return hierarchy;
  }

  public LinkCosts level(int level) {
    return levels.get(level);
  }

  /** Returns the size of a GPU's scratch memory, and likewise of that for its messages. */
  public static long deviceBytes(long scratchBytes) {
    return Math.min(scratchBytes / 2, 1 << 30);
  }

  /** Returns the most elements of a block that one round of a plan may move. */
  public long chunkLimit(Plan plan, Widths widths) {
    long wanted = (long) level(hierarchy.levels().getLast()).get(CHUNK);
    long affordable =
        onDevice
            ? deviceBytes(scratchBytes)
                / DEVICE_ROUNDS
                / Math.max(plan.scratchSlotLimit(), plan.messageBlockLimit())
            : scratchBytes / plan.scratchSlotLimit();
    return Math.max(1, Math.min(wanted, affordable) / widths.accumulator());
  }

  /** Returns the cost of a call whose largest buffer has so many bytes. */
  public Cost cost(Plan plan, Widths widths, long bytes) {
    var call = new Call(plan, widths, bytes);
    Cost before = new Cost(launchSeconds, 0, 0, 0);
    Cost last = Cost.NOTHING;
    for (Phase phase : plan.phases()) {
      Cost cost = call.cost(phase);
      before = phase.overlapsPrevious() ? before : before.then(last);
      last = phase.overlapsPrevious() ? last.alongside(cost) : cost;
    }
    String name = plan.nameAt(hierarchy.levels().getLast());
    return before
        .then(last)
        .corrected(factor(new Correction(name, false)), factor(new Correction(name, true)));
  }

  double rounds(Plan plan, Widths widths, long bytes) {
    double block = (double) bytes / widths.data() / plan.blockCount();
    return Math.max(1, Math.ceil(block / chunkLimit(plan, widths)));
  }

  double latency(LinkCosts link, double messageBytes) {
    double handshake = messageBytes > link.get(EAGER_LIMIT) ? link.get(RENDEZVOUS) : 0;
    double switching = ranksPerCore > 1 ? ranksPerCore * link.get(SWITCH) : 0;
    return link.get(ALPHA) + handshake + switching;
  }

  public boolean isOnDevice() {
    return onDevice;
  }

  boolean isInOneKernel() {
    return inOneKernel;
  }

  /** Returns what a call costs before its first step. */
  double launchSeconds() {
    return launchSeconds;
  }

  double ranksPerCore() {
    return ranksPerCore;
  }

  /**
   * The messages of a step that use one level's links.
   *
   * @param share the part of the step's messages that they are
   * @param peers how many the busiest rank sends
   * @param senders the part of all ranks that send as many
   * @param crowding 0 between neighbours, 1 beyond them, 2 from many far peers at once
   */
  private record Flow(int level, double share, double peers, double senders, int crowding) {}

  private final class Call {
    private final Widths widths;
    private final double elements;
    private final int blocks;
    private final double rounds;

    /** The rounds that wait for each other. A kernel's channels and slots overlap them all. */
    private final double serialRounds;

    Call(Plan plan, Widths widths, long bytes) {
      this.widths = widths;
      this.elements = (double) bytes / widths.data();
      this.blocks = plan.blockCount();
      this.rounds = rounds(plan, widths, bytes);
      this.serialRounds = inOneKernel ? 1 : onDevice ? Math.ceil(rounds / DEVICE_ROUNDS) : rounds;
    }

    Cost cost(Phase phase) {
      Cost cost = Cost.NOTHING;
      for (Step step : phase.steps()) {
        cost = cost.then(cost(phase, step));
      }
      return cost;
    }

    private Cost cost(Phase phase, Step step) {
      Cost slowestHop = Cost.NOTHING;
      Cost meanHop = Cost.NOTHING;
      Cost bottleneck = Cost.NOTHING;
      Cost firstRound = Cost.NOTHING;
      Cost laterRounds = Cost.NOTHING;
      double message = elements * fraction(phase, step) * widths.onWire(form(phase, step));
      for (Flow flow : flows(phase, step)) {
        Cost work = work(phase, step, flow, message);
        var waiting = new Cost(latency(level(flow.level), message / rounds), 0, 0, 0);
        Cost hop = work.then(waiting.times(serialRounds));
        firstRound = firstRound.then(work.times(1 / rounds).then(waiting).times(flow.share));
        laterRounds =
            laterRounds.alongside(work.times(1 - 1 / rounds).then(waiting.times(serialRounds - 1)));
        slowestHop = slowestHop.alongside(hop);
        meanHop = meanHop.then(hop.times(flow.share));
        bottleneck = bottleneck.alongside(work);
      }
      if (step.relayed()) {
        // The first round passes every hop; the others follow at the pace of the slowest.
        return firstRound.times(step.repeats()).then(laterRounds);
      }
      // Data that circles a ring of all ranks meets a slow link only now and then.
      boolean circles = step.repeats() > 1 && step.distance() == 1;
      return (circles ? meanHop.atLeast(bottleneck) : slowestHop).times(step.repeats());
    }

    private List<Flow> flows(Phase phase, Step step) {
      double inFlight = step.relayed() ? Math.min(step.repeats(), rounds) : 1;
      double senders = step.busy() * inFlight * phase.participation();
      if (phase.level() != Phase.ALL_LEVELS) {
        int crowding = crowding(step, step.distance(), phase.members());
        return List.of(new Flow(phase.level(), 1, step.peers(), senders, crowding));
      }
      List<Flow> flows = new ArrayList<>();
      for (int level : hierarchy.levels()) {
        double share = leaving(step, unitSize(level)) - leaving(step, unitSize(level + 1));
        int crowding = crowding(step, step.distance() / unitSize(level), hierarchy.width(level));
        if (share > 0) {
          flows.add(
              step.distance() == Step.EVERY_DISTANCE
                  ? new Flow(level, share, step.peers() * share, senders, crowding)
                  : new Flow(level, share, step.peers(), senders * share, crowding));
        }
      }
      return flows;
    }

    /** Returns how many parts of a message are posted one after another. */
    private double posts(Flow flow, double message) {
      if (!inOneKernel) {
        return rounds;
      }
      // Channels post at once, but one proxy sends each slot of each channel by itself.
      double channels = Math.clamp(Math.ceil(message / PROXY_SMALL_BYTES), 1, PROXY_CHANNELS);
      return flow.level == 0 ? 1 : Math.max(channels, Math.ceil(message / PROXY_SLOT_BYTES));
    }

    private Form form(Phase phase, Step step) {
      boolean aboveAnother = phase.level() > hierarchy.levels().getFirst();
      return step.form() == Form.INPUT && aboveAnother ? Form.PARTIAL : step.form();
    }

    /** Returns the cost of a flow's messages, of so many bytes each, but for their latency. */
    private Cost work(Phase phase, Step step, Flow flow, double message) {
      LinkCosts link = level(flow.level);
      double fraction = fraction(phase, step);
      double bytes = flow.peers * message;

      double ranges = Math.max(1, blocks * fraction);
      double posting =
          posts(flow, message) * flow.peers * (link.get(MESSAGE) + ranges * link.get(RANGE));
      double moving = bytes * link.get(BETA) / (link.linkPerPair() ? Math.max(1, flow.peers) : 1);
      double reducing =
          step.form() == Form.RESULT
              ? 0
              : flow.peers * elements * fraction * widths.accumulator() * link.get(GAMMA);

      double perCore = onDevice ? 0 : flow.senders * ranksPerCore;
      // On the host, a rank that only sends or only receives does half the work of an exchange.
      double oneWay = !onDevice && step.busy() <= 0.5 && !step.relayed() ? 0.5 : 1;
      // Above level 0 a member is a node, and a busy one sends in all its groups at once.
      double sending = phase.level() > 0 ? phase.participation() : flow.senders;
      double sendersPerNode = Math.max(1, sending * hierarchy.width(0));
      double beta =
          Math.max(
              moving * Math.max(oneWay, perCore), bytes * sendersPerNode * link.get(SHARED_BETA));
      return new Cost(
          posting * Math.max(oneWay, perCore),
          beta * (1 + flow.crowding * link.get(CONTENTION)),
          reducing * Math.max(1, perCore),
          (posting + moving + reducing) * perCore);
    }
  }

  private static double fraction(Phase phase, Step step) {
    return phase.fraction() * step.fraction();
  }

  private static int crowding(Step step, double distance, int members) {
    if (members <= 3) {
      return 0;
    }
    if (step.distance() == Step.EVERY_DISTANCE) {
      return step.peers() > 1 && step.busy() == 1 ? 2 : 1;
    }
    return distance > 1 ? 1 : 0;
  }

  /** Returns the average number of ranks in one of the parts that a level joins. */
  private double unitSize(int level) {
    return switch (level) {
      case 0 -> 1;
      case 1 -> (double) hierarchy.size() / hierarchy.nodeCount();
      case 2 -> (double) hierarchy.size() / hierarchy.width(2);
      default -> hierarchy.size();
    };
  }

  /** Returns the part of a flat step's messages that leave their sender's unit of that size. */
  private double leaving(Step step, double unitSize) {
    int size = hierarchy.size();
    if (step.distance() == Step.EVERY_DISTANCE || unitSize >= size) {
      return (size - unitSize) / (size - 1);
    }
    return Math.min(1, step.distance() / unitSize);
  }
}
