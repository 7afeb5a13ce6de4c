package io.jccl.runtime;

import io.jccl.Counters;
import io.jccl.Straggler;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.RankMap;
import io.jccl.runtime.transport.TrafficCounters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Counters} of a communicator and its helpers, open or closed. Safe for many threads.
 */
final class CommunicatorCounters implements Counters {
  private final RankMap ranks;
  private final Journal journal;
  private final ControlPlane control;
  private final List<TrafficCounters> own;
  private final List<CommunicatorCounters> helpers = new ArrayList<>();
  private @Nullable TrafficCounters ofClosedHelpers;
  private long callsOfClosedHelpers;

  private interface Reading {
    long of(TrafficCounters counters, int rank);
  }

  CommunicatorCounters(CommunicatorResources resources) {
    this.ranks = resources.group.ranks();
    this.control = resources.context.control();
    this.journal = resources.journal;
    this.own = List.of(resources.links.traffic(), resources.p2p.links().traffic());
  }

  synchronized void add(CommunicatorCounters helper) {
    helpers.add(helper);
  }

  /** Keeps only the sums of a helper that has closed. */
  synchronized void settle(CommunicatorCounters helper) {
    if (helpers.remove(helper)) {
      TrafficCounters sums =
          Objects.requireNonNullElseGet(ofClosedHelpers, () -> new TrafficCounters(ranks.size()));
      ofClosedHelpers = sums;
      callsOfClosedHelpers += helper.calls();
      for (int theirs = 0; theirs < helper.ranks.size(); theirs++) {
        int rank = ranks.find(helper.ranks.jobRank(theirs));
        sums.addSent(rank, helper.bytesSentTo(theirs));
        sums.addReceived(rank, helper.bytesReceivedFrom(theirs));
        sums.addWait(rank, helper.waitedFor(theirs).toNanos());
      }
    }
  }

  @Override
  public synchronized long calls() {
    return journal.entered()
        + callsOfClosedHelpers
        + helpers.stream().mapToLong(Counters::calls).sum();
  }

  @Override
  public long bytesSentTo(int rank) {
    return sum(TrafficCounters::sent, ranks.known(rank));
  }

  @Override
  public long bytesReceivedFrom(int rank) {
    return sum(TrafficCounters::received, ranks.known(rank));
  }

  @Override
  public Duration waitedFor(int rank) {
    return Duration.ofNanos(sum(TrafficCounters::waitedNanos, ranks.known(rank)));
  }

  @Override
  public Optional<Straggler> straggler() {
    return control
        .straggler()
        .filter(found -> ranks.find(found.rank()) != RankMap.ABSENT)
        .map(found -> new Straggler(ranks.find(found.rank()), found.lateness(), found.period()));
  }

  private synchronized long sum(Reading reading, int rank) {
    long sum = ofClosedHelpers == null ? 0 : reading.of(ofClosedHelpers, rank);
    for (TrafficCounters counters : own) {
      sum += reading.of(counters, rank);
    }
    for (CommunicatorCounters helper : helpers) {
      int theirs = helper.ranks.find(ranks.jobRank(rank));
      sum += theirs == RankMap.ABSENT ? 0 : helper.sum(reading, theirs);
    }
    return sum;
  }
}
