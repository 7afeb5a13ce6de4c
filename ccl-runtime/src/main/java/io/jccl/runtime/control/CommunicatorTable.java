package io.jccl.runtime.control;

import io.jccl.Straggler;
import io.jccl.runtime.control.ControlMessage.Gone;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A rank's open communicators, by id. A peer may have made one a moment before this rank does. So a
 * message for an unknown id waits for the creations under way, and only then is known to be for one
 * that has been closed. Guarded by the control lock.
 */
final class CommunicatorTable implements StragglerDetector.Rank {
  private final ControlPlane control;
  private final Map<Long, CommunicatorProtocol> byId = new LinkedHashMap<>();
  private final TreeSet<Long> creations = new TreeSet<>();
  private final List<Early> early = new ArrayList<>();
  private @Nullable List<CommunicatorProtocol> all;
  private long lastCreation;

  private record Early(int sender, long id, ControlMessage message, long lastCreation) {}

  CommunicatorTable(ControlPlane control) {
    this.control = control;
  }

  /** Returns a list that later changes leave alone. */
  List<CommunicatorProtocol> all() {
    if (all == null) {
      all = List.copyOf(byId.values());
    }
    return all;
  }

  long beginCreation() {
    creations.add(++lastCreation);
    return lastCreation;
  }

  void endCreation(long number) {
    creations.remove(number);
    redeliver();
  }

  void add(CommunicatorProtocol communicator) {
    byId.put(communicator.id, communicator);
    all = null;
    redeliver();
  }

  void remove(CommunicatorProtocol communicator) {
    byId.remove(communicator.id);
    all = null;
  }

  void deliver(int sender, long id, ControlMessage message) {
    deliver(new Early(sender, id, message, lastCreation));
  }

  private void deliver(Early next) {
    CommunicatorProtocol communicator = byId.get(next.id);
    if (communicator != null) {
      communicator.receive(communicator.ranks.find(next.sender), next.message);
    } else if (!creations.isEmpty() && creations.first() <= next.lastCreation) {
      early.add(next);
    } else if (!(next.message instanceof Gone)) {
      control.send(next.sender, next.id, new Gone());
    }
  }

  /** Returns all that this rank waits for, unless one of its threads may go on. */
  Optional<RankWaits> waits(UserThreads threads, boolean despiteSleepers) {
    boolean isAtRest = threads.isProgramAtRest(despiteSleepers);
    if (!isAtRest && !threads.areAllWaiting()) {
      return Optional.empty();
    }
    List<RankWaits.Wait> waits = new ArrayList<>();
    threads
        .closings()
        .sorted()
        .forEach(
            what ->
                waits.add(
                    new RankWaits.Wait(
                        0, RankWaits.Need.LOCAL, 0, true, false, "closing " + what)));
    long stamp = threads.changes();
    for (CommunicatorProtocol communicator : all()) {
      waits.addAll(communicator.waits());
      stamp += communicator.listener().traffic();
    }
    return Optional.of(
        new RankWaits(
            stamp, isAtRest, waits, all().stream().map(CommunicatorProtocol::position).toList()));
  }

  @Override
  public List<StragglerDetector.Usage> usage() {
    return all().stream()
        .map(
            each ->
                new StragglerDetector.Usage(
                    each.id,
                    each.ranks.size(),
                    each.journal.entered(),
                    each.journal.time().nanos()))
        .toList();
  }

  @Override
  public void warnOf(Straggler straggler) {
    if (all().isEmpty()) {
      return;
    }
    System.getLogger("io.jccl")
        .log(
            Level.WARNING,
            ("The job keeps waiting for %s: in the last %s s it entered calls %s ms later than a"
                    + " typical rank. JCCL_TRACE_FILE and `jccl report` show which calls.")
                .formatted(
                    all().getFirst().ranks.nameOfJobRank(straggler.rank()),
                    straggler.period().toSeconds(),
                    straggler.lateness().toMillis()));
  }

  private void redeliver() {
    if (!early.isEmpty()) {
      List<Early> waiting = List.copyOf(early);
      early.clear();
      waiting.forEach(this::deliver);
    }
  }
}
