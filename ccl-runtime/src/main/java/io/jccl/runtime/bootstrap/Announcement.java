package io.jccl.runtime.bootstrap;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a process listens, and a secret, as a store's value, which has no space in it. */
record Announcement(List<InetAddress> hosts, int port, String secret) {
  /** So many addresses of IPv6 fit the shortest value that PMI allows. */
  static final int MOST_HOSTS = 4;

  private static final String VERSION = "jccl1";

  /** Stands in for one that has served, since a store need not be able to remove a key. */
  static final String WITHDRAWN = "withdrawn";

  /** Reads what a store has under a key. */
  static Announcement in(Optional<String> value) throws IOException {
    if (isNone(value)) {
      throw new IOException("it has not put its address in the store");
    }
    return decode(value.orElseThrow());
  }

  static boolean isNone(Optional<String> value) {
    return value.orElse(WITHDRAWN).strip().equals(WITHDRAWN);
  }

  static Announcement of(InetSocketAddress address, String secret) {
    return new Announcement(List.of(address.getAddress()), address.getPort(), secret);
  }

  static Announcement decode(String value) throws IOException {
    List<String> fields = List.of(value.strip().split(",", -1));
    try {
      if (fields.size() > 3 && fields.getFirst().equals(VERSION)) {
        List<InetSocketAddress> all =
            fields.stream().skip(3).map(host -> Sockets.parse(host + " " + fields.get(2))).toList();
        return new Announcement(
            all.stream().map(InetSocketAddress::getAddress).toList(),
            all.getFirst().getPort(),
            fields.get(1));
      }
    } catch (IllegalArgumentException _) {
      // It is as foreign as one with other fields.
    }
    throw new IOException("the store's value is not in the format \"" + VERSION + "\"");
  }

  String encode() {
    return Stream.concat(
            Stream.of(VERSION, secret, Integer.toString(port)), hosts.stream().map(Sockets::format))
        .collect(Collectors.joining(","));
  }

  InetSocketAddress address() {
    return new InetSocketAddress(hosts.getFirst(), port);
  }

  /** Takes {@code JCCL_SECRET}, which counts too, and is never stored. */
  List<Target> targets(String givenSecret, boolean mayBeStale) {
    return hosts.stream()
        .map(
            host ->
                new Target(
                    new InetSocketAddress(host, port),
                    givenSecret + secret,
                    mayBeStale,
                    host.isLoopbackAddress()))
        .toList();
  }
}
