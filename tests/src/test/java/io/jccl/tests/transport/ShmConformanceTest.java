package io.jccl.tests.transport;

import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.spi.Link;
import io.jccl.spi.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

class ShmConformanceTest extends TransportConformance {
  /** A channel that is its transport's only one. */
  private record Only(ShmTransport transport, Transport channel) implements Transport {
    @Override
    public Link link(int peer) {
      return channel.link(peer);
    }

    @Override
    public boolean progress() {
      return channel.progress();
    }

    @Override
    public void close() {
      channel.close();
      transport.close();
    }
  }

  @Override
  List<? extends Transport> connect(int size) throws IOException {
    int[] ranks = IntStream.range(0, size).toArray();
    List<ShmTransport> transports = new ArrayList<>();
    for (int rank : ranks) {
      transports.add(new ShmTransport(IntStream.of(ranks).boxed().toList(), rank));
    }
    List<byte[]> addresses = transports.stream().map(ShmTransport::address).toList();
    for (ShmTransport transport : transports) {
      transport.attach(addresses);
    }
    transports.forEach(ShmTransport::seal);
    return transports.stream()
        .map(each -> new Only(each, each.channel(0, ranks, 4 << 20)))
        .toList();
  }
}
