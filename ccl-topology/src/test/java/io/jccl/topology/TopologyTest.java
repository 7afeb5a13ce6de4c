package io.jccl.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopologyTest {
  /** NUMA node 0 has CPUs 0 to 3, and node 1 has 4 to 7. */
  private static final Hardware PAIRS = Fixtures.read(Fixtures.NCCL);

  private static Site site(int node, String pod, String cpus, long host) {
    return Site.of(PAIRS, node, pod, CpuSet.parseList(cpus), host, 0);
  }

  private static Topology onOneNode(String... cpus) {
    return Topology.of(Arrays.stream(cpus).map(list -> site(0, "", list, 0)).toList());
  }

  @Test
  void scatteredRanksAreGroupedIntoNodesAndPods() {
    Topology topology =
        Topology.of(
            List.of(
                site(9, "b", "0", 1),
                site(4, "a", "0", 2),
                site(9, "b", "1", 1),
                site(7, "b", "0", 3)));
    assertThat(topology.ranks()).isDeepEqualTo(new int[][][] {{{0, 2}, {3}}, {{1}}});
    assertThat(List.of(0, 1, 2, 3)).map(topology::nodeOf).containsExactly(0, 1, 0, 2);
  }

  @Test
  void aNodeWhoseRanksNameTwoPodsStaysWhole() {
    assertThat(Topology.of(List.of(site(0, "a", "0", 0), site(0, "b", "1", 0))).ranks())
        .isDeepEqualTo(new int[][][] {{{0, 1}}});
  }

  @Test
  void aRingFinishesOneNumaNodeBeforeTheNext() {
    assertThat(onOneNode("4", "0", "5", "1").ranks()[0][0]).containsExactly(0, 2, 1, 3);
  }

  @Test
  void level0CrossesNumaNodesIfRanksAreOnSeveralOrUnbound() {
    assertThat(onOneNode("0", "1-3").level(0).link()).isEqualTo(LinkClass.SHARED_MEMORY);
    assertThat(onOneNode("0", "4").level(0).link()).isEqualTo(LinkClass.CROSS_NUMA);
    assertThat(onOneNode("0-7", "0-7").level(0).link()).isEqualTo(LinkClass.CROSS_NUMA);
  }

  @Test
  void pretendNodesUseLoopbackAndNamespacesUseEthernet() {
    Site first = site(0, "", "0", 5);
    Site contained = Site.of(PAIRS, 1, "", CpuSet.range(0, 1), 5, 77);
    assertThat(Topology.of(List.of(first, site(1, "", "0", 5))).level(1))
        .isEqualTo(Level.of(LinkClass.LOOPBACK));
    assertThat(Topology.of(List.of(first, contained)).level(1))
        .isEqualTo(Level.of(LinkClass.ETHERNET));
  }

  @Test
  void theSlowestHardwareSetsTheNetworkLevelWhicheverRankHasIt() {
    Site fast = site(0, "", "0", 1);
    Site slow = Site.of(Fixtures.system(Fixtures.nic(1, 8000)), 1, "", CpuSet.range(0, 1), 2, 0);
    Level expected = new Level(LinkClass.ETHERNET, 1e9, false, 1);
    assertThat(Topology.of(List.of(fast, slow)).level(1)).isEqualTo(expected);
    assertThat(Topology.of(List.of(slow, fast)).level(2)).isEqualTo(expected);
  }

  @Test
  void aHostsRdmaNicsAreDividedAmongItsRanksByLocality() {
    Hardware hardware = Fixtures.system(rdma(1) + rdma(2) + rdma(3), rdma(4), "");

    assertThat(assigned(hardware, 0, 1, 0, 1, 0, 0)).isEqualTo("[[0], [3], [1], [3], [2], [0]]");
    assertThat(assigned(hardware, 0, 0)).isEqualTo("[[0, 1], [2, 0]]");
    assertThat(assigned(hardware, -1, 2)).isEqualTo("[[0, 1], [2, 3]]");
    assertThat(assigned(hardware, 1)).isEqualTo("[[3]]");
    assertThat(assigned(Fixtures.system(Fixtures.nic(1, 8000)), 0)).isEqualTo("[[]]");
  }

  @Test
  void onlyTheNicsThatRanksUseCount() {
    Hardware hardware = Fixtures.system(rdma(1) + rdma(2) + rdma(3) + rdma(4));
    Site second = Site.of(hardware, 1, "", CpuSet.range(0, 1), 2, 0);
    Site first = Site.of(hardware, 0, "", CpuSet.range(0, 1), 1, 0);
    Site onOne = Site.decode(first.using(hardware.nics().subList(3, 4)).encode());

    assertThat(Topology.of(List.of(first, second)).level(1).ports()).isEqualTo(4);
    assertThat(Topology.of(List.of(onOne, second)).level(1).ports()).isEqualTo(1);
    assertThat(Topology.uniform(new int[] {1, 8}, 0, hardware).level(1).ports()).isEqualTo(2);
    assertThat(Topology.uniform(new int[] {4, 8}, 0, hardware).level(1).ports()).isEqualTo(4);
  }

  private static String rdma(int bus) {
    return "<pci busid='%s' class='0x020700'><nic><net name='mlx5_%d' speed='200000'/></nic></pci>"
        .formatted(Fixtures.bus(bus), bus);
  }

  private static String assigned(Hardware hardware, int... numaNodes) {
    return hardware.assignNics(numaNodes).stream()
        .map(nics -> nics.stream().map(Nic::index).toList())
        .toList()
        .toString();
  }

  @Test
  void ranksShareCoresOnlyWhereTheirAffinityForcesThem() {
    assertThat(onOneNode("0", "1", "2").ranksPerCore()).isEqualTo(1);
    assertThat(onOneNode("0", "0-1").ranksPerCore()).isEqualTo(1);
    assertThat(onOneNode("0-1", "0-1", "0-1").ranksPerCore()).isEqualTo(1.5);
    assertThat(onOneNode("0", "1", "0-1", "2-7").ranksPerCore()).isEqualTo(1.5);
    assertThat(onOneNode("0-1", "0-1", "1-2", "1-2").ranksPerCore()).isEqualTo(4.0 / 3);
  }

  @Test
  void coresAreSharedAcrossPretendNodesButNotAcrossHosts() {
    Site first = site(0, "", "0", 1);
    assertThat(Topology.of(List.of(first, site(1, "", "0", 1))).ranksPerCore()).isEqualTo(2);
    assertThat(Topology.of(List.of(first, site(1, "", "0", 2))).ranksPerCore()).isEqualTo(1);
  }

  @Test
  void realRanksOnGpusFollowTheSameRingAsImaginedOnes() {
    List<Site> sites = new ArrayList<>();
    PAIRS.gpus().forEach(gpu -> sites.add(site(0, "", "0-7", 0).onGpu(PAIRS, gpu.index())));
    Topology imagined = Fixtures.onAllGpus(PAIRS);
    assertThat(Topology.of(sites).ranks()).isDeepEqualTo(imagined.ranks());
    assertThat(Topology.of(sites).level(0)).isEqualTo(imagined.level(0));
  }

  @Test
  void anImaginedJobHasConsecutiveRanksAndRealNetworks() {
    Topology topology = Topology.uniform(new int[] {2, 1, 3}, 2, Hardware.flat());
    assertThat(topology.ranks()).isDeepEqualTo(new int[][][] {{{0, 1}, {2}}, {{3, 4, 5}}});
    assertThat(topology.level(0).link()).isEqualTo(LinkClass.SHARED_MEMORY);
    assertThat(topology.level(1).link()).isEqualTo(LinkClass.ETHERNET);
    assertThat(topology.ranksPerCore()).isEqualTo(1);
  }

  @Test
  void everyRankOfALargeJobAppearsOnceOnItsNode() {
    int[] sizes = new int[2048];
    Arrays.fill(sizes, 8);
    Topology topology = Topology.uniform(sizes, 64, PAIRS);
    List<int[]> nodes = Arrays.stream(topology.ranks()).flatMap(Arrays::stream).toList();
    assertThat(topology.size()).isEqualTo(16_384);
    assertThat(nodes).hasSize(2048);
    for (int node = 0; node < nodes.size(); node++) {
      int first = node * 8;
      assertThat(Arrays.stream(nodes.get(node)).map(rank -> rank - first).sorted())
          .containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
    }
  }

  @Test
  void anEmptyJobOrNodeIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> Topology.of(List.of()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Topology.uniform(new int[] {2, 0}, 0, PAIRS))
        .withMessageContaining("Node 1 has 0 ranks");
  }

  @Test
  void aSiteSurvivesEncodingAndNoOtherLengthDecodes() {
    Site site = site(3, "rack-é", "1,4-7,200", -9).onGpu(PAIRS, 2);
    byte[] bytes = site.encode();
    assertThat(Site.decode(bytes)).isEqualTo(site);
    for (int length = 0; length <= bytes.length + 1; length++) {
      byte[] other = Arrays.copyOf(bytes, length);
      if (length != bytes.length) {
        assertThatIllegalArgumentException().isThrownBy(() -> Site.decode(other));
      }
    }
  }
}
