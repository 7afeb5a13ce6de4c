package io.jccl.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.runtime.control.Simulation;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.topology.Hardware;
import io.jccl.topology.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConnectingCostTest {
  private static final int RANKS = 4096;

  /** The exchanges are those of {@link Bootstrap}, with long names and IPv6 addresses. */
  @Test
  void thousandsOfRanksNeedFewConnectionsAndLittleTraffic() throws IOException {
    var address =
        new InetSocketAddress(
            InetAddress.ofLiteral("fd00:1111:2222:3333:4444:5555:6666:7777"), 50_000);
    var info =
        new PeerInfo(
            "a-long-host-name.cluster.example, pid 4194304",
            PeerInfo.THIS_JVM,
            SharedDirectory.identity(),
            address,
            0,
            List.of("ucx", "tcp"));
    int shared;
    try (var node = new ShmTransport(List.of(0, 1), 0)) {
      shared = node.address().length;
    }
    int site = Site.of(Hardware.flat(), 0, "a-pod").encode().length;
    Simulation.Cost cost =
        Simulation.costOfConnecting(RANKS, 1 + info.encode().length, 1 + shared, 1, 1 + site, 1, 1);
    List<InetSocketAddress> all = Collections.nCopies(RANKS, address);
    long welcomes =
        IntStream.range(1, RANKS)
            .mapToLong(
                rank -> Welcome.of(rank, all, PeerInfo.THIS_JVM, Duration.ZERO).encode().length)
            .sum();
    IO.println(cost + ", and rank 0's welcomes take " + welcomes + " bytes");
    assertThat(cost.connections()).isBetween(12, 64);
    assertThat(cost.bytesSent() + welcomes).isBetween(1_000_000L, 8_000_000L);
  }
}
