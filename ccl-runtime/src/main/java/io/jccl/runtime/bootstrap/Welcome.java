package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.JcclTimeoutException;
import io.jccl.runtime.control.Overlay;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Rank 0's last answer to a {@link Hello}, which is all that a rank needs to reach the others.
 *
 * @param nonce makes the job's secret a new one
 * @param liveness the shortest that any rank asked for
 * @param own where the others will look for the rank
 * @param addresses of the rank's {@link Overlay} neighbours above it
 */
record Welcome(
    String nonce,
    Duration liveness,
    InetSocketAddress own,
    Map<Integer, InetSocketAddress> addresses) {
  // What an answer starts with. Any two versions agree on the last two.
  static final int ADMITTED = 1;
  static final int BUSY = 2;
  static final int WELCOME = 3;
  static final int FAILURE = -2;
  static final int TIMEOUT = -3;

  static Welcome of(int rank, List<InetSocketAddress> all, String nonce, Duration liveness) {
    Map<Integer, InetSocketAddress> addresses = new HashMap<>();
    BitSet neighbours = Overlay.neighbours(rank, all.size(), new BitSet());
    for (int peer = neighbours.nextSetBit(rank);
        peer >= 0;
        peer = neighbours.nextSetBit(peer + 1)) {
      addresses.put(peer, all.get(peer));
    }
    return new Welcome(nonce, liveness, all.get(rank), addresses);
  }

  static Welcome read(Message.Reader in) {
    var welcome =
        new Welcome(
            in.text(), Duration.ofNanos(in.number()), Sockets.parse(in.text()), new HashMap<>());
    for (int left = in.smallNumber(); left > 0; left--) {
      welcome.addresses.put(in.smallNumber(), Sockets.parse(in.text()));
    }
    return welcome;
  }

  static byte[] refusal(JcclException failure) {
    return new Message()
        .number(failure instanceof JcclTimeoutException ? TIMEOUT : FAILURE)
        .text(String.valueOf(failure.getMessage()))
        .toBytes();
  }

  byte[] encode() {
    return new Message()
        .number(WELCOME)
        .text(nonce)
        .number(liveness.toNanos())
        .text(Sockets.format(own))
        .list(
            addresses.entrySet(),
            (out, each) -> out.number(each.getKey()).text(Sockets.format(each.getValue())))
        .toBytes();
  }
}
