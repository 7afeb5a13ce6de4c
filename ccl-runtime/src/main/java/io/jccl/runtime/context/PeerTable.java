package io.jccl.runtime.context;

import io.jccl.runtime.bootstrap.PeerInfo;
import io.jccl.runtime.bootstrap.Roster;
import io.jccl.runtime.control.RankMap;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** What every rank knows of all the job's ranks, by their numbers in it. Immutable. */
public final class PeerTable {
  private final List<PeerInfo> peers;
  private final List<Site> sites;
  private final Roster roster;

  PeerTable(List<PeerInfo> peers, List<Site> sites, Roster roster) {
    this.roster = roster;
    this.peers = peers;
    this.sites = sites;
  }

  public Site siteOf(int rank) {
    return sites.get(rank);
  }

  public boolean isInThisJvm(int rank) {
    return peers.get(rank).isInThisJvm();
  }

  public Topology topologyOf(RankMap ranks) {
    return Topology.of(Arrays.stream(ranks.jobRanks()).mapToObj(sites::get).toList());
  }

  RankMap everyone(int rank) {
    return new RankMap(
        IntStream.range(0, peers.size()).toArray(), rank, other -> peers.get(other).process());
  }

  /** Returns what stays the same of a rank as the job grows. */
  public long idOf(int rank) {
    return roster.memberOf(rank).id();
  }

  /** Returns a rank's place among those of its host, whether or not they share memory. */
  int seatOf(int rank) {
    if (roster.memberOf(rank).seat() != Roster.NO_SEAT) {
      return roster.memberOf(rank).seat();
    }
    var taken = new BitSet();
    // Ranks that have seats come before all that have none.
    for (int other = 0; other < rank; other++) {
      if (peers.get(other).host().equals(peers.get(rank).host())) {
        int seat = roster.memberOf(other).seat();
        taken.set(seat == Roster.NO_SEAT ? taken.nextClearBit(0) : seat);
      }
    }
    return taken.nextClearBit(0);
  }
}
