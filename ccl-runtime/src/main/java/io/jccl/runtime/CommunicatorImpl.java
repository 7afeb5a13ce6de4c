package io.jccl.runtime;

import io.jccl.Buffer;
import io.jccl.Collectives;
import io.jccl.Communicator;
import io.jccl.Counters;
import io.jccl.DataType;
import io.jccl.Device;
import io.jccl.JcclException;
import io.jccl.Window;
import io.jccl.algorithms.plan.Plan;
import io.jccl.runtime.bootstrap.Lobby;
import io.jccl.runtime.collective.engine.BlockingView;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.control.RankMap;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.info.Placed;
import io.jccl.runtime.info.Tunable;
import io.jccl.selector.CostModel;
import io.jccl.spi.HelperSupport;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The {@link Communicator}. */
final class CommunicatorImpl extends BlockingView
    implements Communicator, HelperSupport, Placed, Tunable {
  private final CommunicatorResources resources;
  private final RankMap ranks;
  private final Supervisor supervisor;
  private final CommunicatorFactory factory;
  private final CommunicatorCounters counters;
  private @Nullable CommunicatorCounters countedIn;

  CommunicatorImpl(CommunicatorResources resources) {
    super(resources.issuer, resources.views);
    this.resources = resources;
    this.ranks = resources.group.ranks();
    this.supervisor = resources.supervisor;
    this.factory = new CommunicatorFactory(resources);
    this.counters = new CommunicatorCounters(resources);
  }

  @Override
  public int rank() {
    return ranks.rank();
  }

  @Override
  public int size() {
    return ranks.size();
  }

  @Override
  public int nodeOf(int rank) {
    return resources.group.topology().nodeOf(ranks.known(rank));
  }

  @Override
  public String name() {
    return supervisor.name();
  }

  @Override
  public void setName(String name) {
    if (name.isBlank() || name.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException("A name must be one line of text, and not blank.");
    }
    supervisor.rename(name);
  }

  @Override
  public Buffer allocate(DataType type, long count) {
    return resources.buffers.allocate(type, count);
  }

  @Override
  public Device device() {
    return resources.devices.accelerator();
  }

  @Override
  public Optional<Communicator> split(int color, int key) {
    return factory.split(color, key);
  }

  @Override
  public Communicator duplicate() {
    return split(0, rank()).orElseThrow();
  }

  @Override
  public Optional<Communicator> select(int... members) {
    return factory.select(members.clone());
  }

  @Override
  public Communicator group(int... members) {
    return factory.group(members.clone());
  }

  @Override
  public OptionalInt translate(int rank, Communicator other) {
    if (!(other instanceof CommunicatorImpl theirs)
        || !theirs.resources.context.isOfOneJobWith(resources.context)) {
      throw new IllegalArgumentException(this + " and " + other + " are of different jobs.");
    }
    int jobRank = ranks.jobRank(ranks.known(rank));
    if (resources.context.equals(theirs.resources.context)) {
      int found = theirs.ranks.find(jobRank);
      return found == RankMap.ABSENT ? OptionalInt.empty() : OptionalInt.of(found);
    }
    long id = resources.context.peers().idOf(jobRank);
    return IntStream.range(0, theirs.size())
        .filter(r -> theirs.resources.context.peers().idOf(theirs.ranks.jobRank(r)) == id)
        .findFirst();
  }

  @Override
  public Window createWindow(DataType type, long count) {
    return resources.windows.create(type, count);
  }

  @Override
  public Counters counters() {
    return counters;
  }

  @Override
  public void abort(String reason) {
    supervisor.abort(reason);
  }

  @Override
  public void abortAll(String reason) {
    resources.context.control().abortAll(reason);
  }

  @Override
  public Optional<JcclException> failure() {
    return supervisor.failure();
  }

  @Override
  public boolean agree(boolean vote) {
    resources.engine.requireOpen();
    return supervisor.agreement().agree(vote, resources.messages.timeout());
  }

  @Override
  public Communicator shrink() {
    return factory.shrink();
  }

  @Override
  public Communicator grow() {
    return new Growth(this, resources).grow();
  }

  @Override
  public int joinRequests() {
    resources.engine.requireOpen();
    return resources.context.lobby().map(Lobby::countRequests).orElse(0);
  }

  @Override
  public boolean isNewcomer() {
    return resources.context.isNewcomer();
  }

  @Override
  public Communicator adopt(Communicator own, String name) {
    var helper = (CommunicatorImpl) own;
    helper.setName(name() + "/" + name);
    helper.countedIn = counters;
    counters.add(helper.counters);
    supervisor.adopt(helper.supervisor);
    return own;
  }

  @Override
  public boolean isFailureKnown() {
    return supervisor.isReportedByParent();
  }

  @Override
  public HelperSupport.Scope waiting() {
    return supervisor.threads().waiting(null);
  }

  @Override
  public HelperSupport.Scope closing(String name) {
    return supervisor.threads().waiting(name);
  }

  @Override
  public HelperSupport.Scope working() {
    return supervisor.threads().working();
  }

  @Override
  public Placement placement() {
    return Placements.of(resources);
  }

  @Override
  public CostModel model() {
    return resources.group.plans().schedules().model();
  }

  @Override
  public Collectives forcing(Plan plan, CostModel model) {
    return resources.views.over(ScheduleCache.of(plan, model)).plain();
  }

  @Override
  public void close() {
    try {
      resources.close();
    } finally {
      if (countedIn != null) {
        countedIn.settle(counters);
      }
    }
  }

  @Override
  public String toString() {
    return "rank %s of %s on communicator \"%s\"".formatted(rank(), size(), name());
  }
}
