package io.jccl.runtime.bootstrap;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;

/** An address and a secret as a store's value, which has no space in it. */
record Announcement(InetSocketAddress address, String secret) {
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

  static Announcement decode(String value) throws IOException {
    String[] fields = value.strip().split(",", -1);
    try {
      if (fields.length == 4 && fields[0].equals(VERSION)) {
        return new Announcement(Sockets.parse(fields[1] + " " + fields[2]), fields[3]);
      }
    } catch (IllegalArgumentException _) {
      // It is as foreign as one with other fields.
    }
    throw new IOException("the store's value is not in the format \"" + VERSION + "\"");
  }

  String encode() {
    return String.join(",", VERSION, Sockets.format(address).replace(' ', ','), secret);
  }

  /** Takes {@code JCCL_SECRET}, which counts too, and is never stored. */
  Target target(String givenSecret, boolean mayBeStale) {
    return new Target(
        address, givenSecret + secret, mayBeStale, address.getAddress().isLoopbackAddress());
  }
}
