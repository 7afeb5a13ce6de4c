package io.jccl.runtime.context;

import io.jccl.runtime.bootstrap.PeerInfo;
import io.jccl.runtime.control.RankMap;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** What every rank knows of all the job's ranks, by their numbers in it. Immutable. */
public final class PeerTable {
  private final List<PeerInfo> peers;
  private final List<Site> sites;

  PeerTable(List<PeerInfo> peers, List<Site> sites) {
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

  /** Returns a rank's place among those of its host, whether or not they share memory. */
  int placeOnHost(int rank) {
    return (int)
        peers.subList(0, rank).stream()
            .filter(peer -> peer.host().equals(peers.get(rank).host()))
            .count();
  }
}
