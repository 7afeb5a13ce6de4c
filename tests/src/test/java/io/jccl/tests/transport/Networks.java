package io.jccl.tests.transport;

import io.jccl.runtime.transport.tcp.TcpProvider;
import io.jccl.spi.Network;
import io.jccl.spi.NetworkProvider;
import io.jccl.spi.NetworkProvider.Member;
import java.net.InetAddress;
import java.util.List;
import java.util.ServiceLoader;
import java.util.UUID;
import java.util.stream.IntStream;

/** Networks found by name, as the runtime finds them. */
final class Networks {
  private Networks() {}

  static NetworkProvider provider(String name) {
    if (name.equals("tcp")) {
      return new TcpProvider();
    }
    return ServiceLoader.load(NetworkProvider.class).stream()
        .map(ServiceLoader.Provider::get)
        .filter(provider -> provider.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No network is named " + name));
  }

  /** Opens all ranks on loopback, and introduces them to each other. */
  static List<Network> connect(String name, int size) {
    return connect(name, size, InetAddress.getLoopbackAddress());
  }

  static List<Network> connect(String name, int size, InetAddress address) {
    NetworkProvider provider = provider(name);
    String secret = UUID.randomUUID().toString();
    List<Network> networks =
        IntStream.range(0, size)
            .mapToObj(rank -> provider.open(new Member(rank, size, address, secret)))
            .toList();
    List<byte[]> addresses = networks.stream().map(Network::address).toList();
    networks.forEach(network -> network.introduce(addresses));
    return networks;
  }
}
