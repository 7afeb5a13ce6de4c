package io.jccl.tests.transport;

import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.spi.Transport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

class ShmConformanceTest extends TransportConformance {
  @Override
  List<? extends Transport> connect(int size) throws IOException {
    List<Integer> ranks = IntStream.range(0, size).boxed().toList();
    List<ShmTransport> transports = new ArrayList<>();
    for (int rank : ranks) {
      transports.add(new ShmTransport(ranks, rank, 4 << 20));
    }
    List<byte[]> addresses = transports.stream().map(ShmTransport::address).toList();
    for (ShmTransport transport : transports) {
      transport.attach(addresses);
    }
    transports.forEach(ShmTransport::seal);
    return transports;
  }
}
