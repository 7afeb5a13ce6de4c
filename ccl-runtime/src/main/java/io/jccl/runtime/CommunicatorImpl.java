package io.jccl.runtime;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.Counters;
import io.jccl.DataType;
import io.jccl.Device;
import io.jccl.Window;
import io.jccl.algorithms.plan.Plan;
import io.jccl.runtime.collective.engine.BlockingView;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.control.Failure;
import io.jccl.runtime.info.Tunable;
import io.jccl.runtime.transport.TrafficCounters;
import io.jccl.selector.CostModel;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The {@link Communicator}. */
final class CommunicatorImpl extends BlockingView implements Communicator, Tunable {
  private final Parts parts;
  private final Recovery recovery;

  CommunicatorImpl(Parts parts) {
    super(parts.issuer(), parts.views());
    this.parts = parts;
    this.recovery = new Recovery(parts);
  }

  @Override
  public int rank() {
    return parts.wiring().settings().rank();
  }

  @Override
  public int size() {
    return parts.wiring().settings().size();
  }

  @Override
  public int nodeOf(int rank) {
    return parts.wiring().topology().nodeOf(known(rank));
  }

  @Override
  public Buffer allocate(DataType type, long count) {
    return parts.buffers().allocate(type, count);
  }

  @Override
  public Device device() {
    return parts.gpus().accelerator();
  }

  @Override
  public Optional<Communicator> split(int color, int key) {
    return new Split(parts).byColor(color, key);
  }

  @Override
  public Communicator duplicate() {
    return split(0, rank()).orElseThrow();
  }

  @Override
  public Optional<Communicator> select(int... ranks) {
    return new Split(parts).byList(ranks);
  }

  @Override
  public OptionalInt translate(int rank, Communicator other) {
    if (!(other instanceof CommunicatorImpl kin)
        || !kin.parts.lineage().family().isOfOneJobWith(parts.lineage().family())) {
      throw new IllegalArgumentException(this + " and " + other + " are of different jobs.");
    }
    int inWorld = parts.lineage().worldRanks()[known(rank)];
    int[] theirs = kin.parts.lineage().worldRanks();
    return IntStream.range(0, theirs.length).filter(r -> theirs[r] == inWorld).findFirst();
  }

  @Override
  public Window createWindow(DataType type, long count) {
    return parts.windows().create(type, count);
  }

  @Override
  public Counters counters() {
    return new Totals(parts.wiring().links().traffic(), parts.p2p().traffic());
  }

  @Override
  public void abort(String reason) {
    if (parts.engine().isClosed()) {
      return;
    }
    String self = parts.supervisor().nameOf(rank());
    parts.supervisor().fail(Failure.ofRank(rank(), self + " aborted: " + reason, null));
    parts.supervisor().acknowledge();
  }

  @Override
  public boolean agree(boolean vote) {
    parts.engine().requireOpen();
    return recovery.agree(vote);
  }

  @Override
  public Communicator shrink() {
    parts.engine().requireOpen();
    return recovery.shrink();
  }

  @Override
  public CostModel model() {
    return parts.model();
  }

  @Override
  public Collectives forcing(Plan plan, CostModel model) {
    return parts.views().over(ScheduleCache.of(plan, model)).plain();
  }

  @Override
  public void close() {
    parts.close();
  }

  @Override
  public String toString() {
    return "rank %s of %s on communicator \"%s\"".formatted(rank(), size(), parts.lineage().name());
  }

  private int known(int rank) {
    if (rank < 0 || rank >= size()) {
      throw new IllegalArgumentException(
          "There is no rank %s: ranks go from 0 to %s.".formatted(rank, size() - 1));
    }
    return rank;
  }

  /** The sums of two tallies. */
  private final class Totals implements Counters {
    private final TrafficCounters ofCalls;
    private final TrafficCounters ofMessages;

    Totals(TrafficCounters ofCalls, TrafficCounters ofMessages) {
      this.ofCalls = ofCalls;
      this.ofMessages = ofMessages;
    }

    @Override
    public long calls() {
      return parts.journal().entered();
    }

    @Override
    public long bytesSentTo(int rank) {
      return ofCalls.sent(known(rank)) + ofMessages.sent(rank);
    }

    @Override
    public long bytesReceivedFrom(int rank) {
      return ofCalls.received(known(rank)) + ofMessages.received(rank);
    }

    @Override
    public Duration waitedFor(int rank) {
      return Duration.ofNanos(ofCalls.waitedNanos(known(rank)) + ofMessages.waitedNanos(rank));
    }
  }
}
