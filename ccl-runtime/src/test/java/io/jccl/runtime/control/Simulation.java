package io.jccl.runtime.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.control.Consensus.Decision;
import io.jccl.runtime.control.Consensus.Vote;
import io.jccl.runtime.control.ControlMessage.Ballot;
import io.jccl.runtime.control.ControlMessage.Gathered;
import io.jccl.runtime.control.ControlMessage.Heartbeat;
import io.jccl.runtime.control.ControlMessage.Lost;
import io.jccl.runtime.control.Loss.Cause;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * One seeded job on one thread. Its ranks run the real {@link AllGather}, {@link FailureDetector}
 * and {@link Consensus}: they connect, agree a few times and perhaps leave, while faults strike.
 */
public final class Simulation {
  private static final long MILLISECOND = 1_000_000;
  private static final long TICK = 100 * MILLISECOND;
  private static final long LIVENESS = 2000 * MILLISECOND;
  private static final long DEADLINE = 100 * LIVENESS;
  private static final int ROUNDS = 3;
  private static final int LARGE = 64;

  private final Random random;
  private final SimulatedNetwork network;
  private final int size;
  private final int[] exchanges;
  private final List<Rank> ranks = new ArrayList<>();
  private final Map<Long, Fault> faultsByMessage = new HashMap<>();
  private final Set<Fault> struck = EnumSet.noneOf(Fault.class);
  private final BitSet pausedLong = new BitSet();
  private final boolean ranksLeave;
  private long messages;
  private int unfinished;

  enum Fault {
    DEATH,
    /** A host that dies closes no connection. */
    POWER_CUT,
    LOST_RESOURCES,
    SHORT_PAUSE,
    LONG_PAUSE,
    /** All ranks pause at once, for longer than the liveness timeout. */
    SUSPENSION,
    SHORT_CUT,
    CUT,
    PARTITION,
    /** A partition, but for a few links. */
    LEAKY_PARTITION
  }

  /** The most of any rank, once all have connected. */
  public record Cost(int connections, long bytesSent) {}

  private final class Rank extends SimulatedNetwork.Port {
    final FailureDetector detector =
        new FailureDetector(rank, size, LIVENESS, 0, this, this::noteLoss);
    final AllGather allGather = new AllGather(rank, size, this::sendIfAlive);
    final Consensus consensus = new Consensus(rank, size, this::sendIfAlive, detector::isConfirmed);
    final List<Boolean> votes = new ArrayList<>();
    final List<Decision> decisions = new ArrayList<>();
    int exchanged;
    long bytesSent;
    boolean isFinished;

    Rank() {
      network.super();
    }

    void start() {
      detector.flush();
      allGather.start(new byte[exchanges[0]]);
      tick();
    }

    @Override
    void receive(int from, ControlMessage message) {
      boolean counts = detector.receive(from, message);
      if (counts && message instanceof Gathered values) {
        allGather.receive(from, values);
      } else if (counts && message instanceof Ballot ballot) {
        consensus.receive(from, ballot);
      }
      advance();
      if (!(message instanceof Heartbeat || message instanceof Lost)) {
        Optional.ofNullable(faultsByMessage.remove(++messages))
            .ifPresent(fault -> strike(fault, random.nextBoolean() ? rank : from));
      }
    }

    @Override
    void unreachable(int peer, Cause cause) {
      detector.noteUnreachable(peer, cause, "");
      advance();
    }

    boolean isIn() {
      return !isDead() && !detector.isOut();
    }

    void leave(Cause cause) {
      detector.leave(new Loss(rank, cause, rank, ""));
    }

    void finish() {
      unfinished -= isFinished ? 0 : 1;
      isFinished = true;
    }

    private void sendIfAlive(int peer, ControlMessage message) {
      if (detector.admits(peer)) {
        if (message instanceof Gathered(List<byte[]> values)) {
          bytesSent +=
              4 * Long.BYTES + (long) values.size() * (Long.BYTES + values.getFirst().length);
        }
        send(peer, message);
      }
    }

    private void tick() {
      detector.tick(network.now());
      advance();
      if (isIn()) {
        later(TICK, this::tick);
      }
    }

    private void noteLoss(Loss loss) {
      if (loss.rank() == rank) {
        finish();
        stopListening();
        later(LIVENESS / 2, this::die);
      }
    }

    private void advance() {
      while (exchanged < exchanges.length && allGather.isDone()) {
        assertThat(allGather.take()).hasSize(size);
        if (++exchanged < exchanges.length) {
          allGather.start(new byte[exchanges[exchanged]]);
        } else {
          later(random.nextLong(20 * MILLISECOND), this::vote);
        }
      }
      if (exchanged < exchanges.length && !detector.lost().isEmpty()) {
        leave(Cause.GAVE_UP);
      }
      consensus.advance(detector.lost());
      Decision decision = consensus.decision(decisions.size() + 1);
      if (decision != null) {
        decisions.add(decision);
        check(this, decision);
        if (decisions.size() < ROUNDS) {
          later(random.nextLong(5 * MILLISECOND), this::vote);
        } else if (ranksLeave) {
          leave(Cause.LEFT);
        } else {
          finish();
        }
      }
      detector.flush();
    }

    private void vote() {
      votes.add(random.nextInt(2 * size) > 0);
      consensus.vote(new Vote(votes.getLast(), rank, -1, rank));
      advance();
    }

    private void later(long nanos, Runnable action) {
      network.at(network.now() + nanos, () -> whenRunning(action));
    }
  }

  /** Takes the bytes that each rank gives to each exchange of connecting. */
  private Simulation(long seed, int size, int... exchanges) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.network = new SimulatedNetwork(random);
    this.size = size;
    this.exchanges = exchanges;
    this.unfinished = size;
    this.ranksLeave = size <= LARGE && random.nextBoolean();
    for (int rank = 0; rank < size; rank++) {
      ranks.add(new Rank());
    }
  }

  /** Connects a job in which nothing goes wrong. */
  public static Cost costOfConnecting(int size, int... exchanges) {
    var job = new Simulation(0, size, exchanges);
    job.run();
    return new Cost(
        job.ranks.stream().mapToInt(rank -> rank.sockets.size()).max().orElseThrow(),
        job.ranks.stream().mapToLong(rank -> rank.bytesSent).max().orElseThrow());
  }

  /** Runs a job with faults, and returns those that struck, if any rank got through all rounds. */
  static Set<Fault> withFaults(long seed, int size) {
    var job = new Simulation(seed, size, 1);
    long toConnect = (long) size * (Integer.SIZE - Integer.numberOfLeadingZeros(size - 1));
    Fault[] kinds =
        Arrays.copyOf(
            Fault.values(), size <= LARGE ? Fault.values().length : Fault.PARTITION.ordinal());
    for (int left = 1 + job.random.nextInt(5); left > 0; left--) {
      long message =
          job.random.nextInt(20) == 0
              ? job.random.nextLong(toConnect)
              : toConnect + job.random.nextLong(4L * ROUNDS * (size - 1));
      job.faultsByMessage.put(message + 1, kinds[job.random.nextInt(kinds.length)]);
    }
    try {
      job.run();
    } catch (AssertionError e) {
      throw new AssertionError(
          "Seed %d, %d ranks, %s: %s".formatted(seed, size, job.struck, e.getMessage()), e);
    }
    return job.ranks.stream().anyMatch(rank -> rank.decisions.size() == ROUNDS)
        ? job.struck
        : Set.of();
  }

  private void run() {
    ranks.forEach(Rank::start);
    while (unfinished > 0) {
      network.step();
      if (network.now() > DEADLINE) {
        throw new AssertionError(
            "These hang: " + ranks.stream().filter(r -> !r.isFinished).map(r -> r.rank).toList());
      }
    }
    if (EnumSet.of(Fault.SHORT_PAUSE, Fault.SUSPENSION, Fault.SHORT_CUT).containsAll(struck)) {
      assertThat(ranks).as("nobody is harmed").allMatch(rank -> rank.decisions.size() == ROUNDS);
    }
  }

  private void check(Rank decider, Decision decision) {
    int round = decider.decisions.size() - 1;
    assertThat(decision.absent().get(decider.rank)).as("it counts itself out").isFalse();
    boolean isFirst = true;
    for (Rank other : ranks) {
      if (other != decider && other.decisions.size() > round) {
        boolean same = other.decisions.get(round).equals(decision);
        isFirst &= !same;
        if (!same && !areApart(decider, other)) {
          throw new AssertionError(
              "Ranks %d and %d differ in round %d.".formatted(decider.rank, other.rank, round));
        }
        if (same && size > LARGE) {
          break;
        }
      }
    }
    if (isFirst) {
      boolean all =
          ranks.stream()
              .filter(r -> !decision.absent().get(r.rank))
              .allMatch(r -> r.votes.get(round));
      assertThat(decision.votes().yes()).as("the AND of the votes").isEqualTo(all);
    }
  }

  /** Where no rank has been silent, even one that has died since must have had the same answer. */
  private boolean areApart(Rank a, Rank b) {
    boolean hasCuts = struck.stream().anyMatch(fault -> fault.compareTo(Fault.CUT) >= 0);
    if (!b.isIn()) {
      return hasCuts || !pausedLong.isEmpty();
    }
    return hasCuts && (network.wasCut(a.rank, b.rank) || pausedLong.get(b.rank));
  }

  private void strike(Fault fault, int victim) {
    struck.add(fault);
    Rank rank =
        ranks.get(
            random.nextInt(4) == 0
                ? ranks.stream().filter(Rank::isIn).findFirst().map(r -> r.rank).orElse(0)
                : victim);
    long lasting =
        random.nextBoolean() ? SimulatedNetwork.NEVER : LIVENESS + random.nextLong(3 * LIVENESS);
    long brief = random.nextLong(LIVENESS / 12);
    switch (fault) {
      case DEATH, POWER_CUT -> {
        for (int other = 0; fault == Fault.POWER_CUT && other < size; other++) {
          network.cut(rank.rank, other, SimulatedNetwork.NEVER);
        }
        rank.die();
        rank.finish();
      }
      case LOST_RESOURCES -> rank.whenRunning(() -> rank.leave(Cause.GAVE_UP));
      case SHORT_PAUSE -> rank.pause(brief);
      case LONG_PAUSE -> {
        rank.pause(LIVENESS + random.nextLong(3 * LIVENESS));
        pausedLong.set(rank.rank);
      }
      case SUSPENSION ->
          ranks.forEach(each -> each.pause(3 * LIVENESS + random.nextLong(brief + 1)));
      case SHORT_CUT, CUT -> {
        int[] neighbours = Overlay.neighbours(rank.rank, size, new BitSet()).stream().toArray();
        network.cut(
            rank.rank,
            neighbours[random.nextInt(neighbours.length)],
            fault == Fault.CUT ? lasting : brief);
      }
      case PARTITION, LEAKY_PARTITION -> partition(lasting, fault == Fault.LEAKY_PARTITION);
    }
  }

  private void partition(long nanos, boolean leaks) {
    double share = random.nextDouble();
    boolean[] side = new boolean[size];
    for (int a = 0; a < size; a++) {
      side[a] = random.nextDouble() < share;
      for (int b = 0; b < a; b++) {
        if (side[a] != side[b] && !(leaks && random.nextInt(size) == 0)) {
          network.cut(a, b, nanos);
        }
      }
    }
  }
}
