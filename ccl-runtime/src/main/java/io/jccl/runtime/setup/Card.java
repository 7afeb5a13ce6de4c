package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.transport.socket.Message;
import io.jccl.runtime.transport.socket.Sockets;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What a rank tells the others about itself before anything is set up.
 *
 * @param agreed settings that must be the same on all ranks
 * @param host equal for ranks that should be able to share memory
 * @param networks the names of its network providers, best first
 * @param nonce makes each communicator's secret a new one
 * @param process equal for the ranks of one JVM
 * @param door where it can be found after a failure
 */
record Card(
    Map<String, String> agreed,
    String host,
    List<String> networks,
    Duration liveness,
    String nonce,
    String process,
    InetSocketAddress door) {
  static final String THIS_PROCESS = Sockets.newSecret();

  static Card decode(byte[] bytes) {
    var in = new Message.Reader(bytes);
    return new Card(
        in.list(_ -> Map.entry(in.text(), in.text())).stream()
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)),
        in.text(),
        in.list(Message.Reader::text),
        Duration.ofNanos(in.number()),
        in.text(),
        in.text(),
        Sockets.parse(in.text()));
  }

  byte[] encode() {
    return new Message()
        .list(agreed.entrySet(), (out, entry) -> out.text(entry.getKey()).text(entry.getValue()))
        .text(host)
        .list(networks, Message::text)
        .number(liveness.toNanos())
        .text(nonce)
        .text(process)
        .text(Sockets.format(door))
        .toBytes();
  }

  /** Fails, in the same words on all ranks, if any two differ in a setting that they must share. */
  static void requireAgreement(List<Card> cards, List<String> names) {
    Map<String, String> first = cards.getFirst().agreed;
    for (int rank = 1; rank < cards.size(); rank++) {
      Map<String, String> other = cards.get(rank).agreed;
      var keys = new TreeSet<>(first.keySet());
      keys.addAll(other.keySet());
      for (String key : keys) {
        String ours = first.getOrDefault(key, "not set");
        String theirs = other.getOrDefault(key, "not set");
        if (!ours.equals(theirs)) {
          throw new JcclException(
              "Connecting failed: %s is %s on %s but %s on %s. It must be the same on all ranks."
                  .formatted(key, ours, names.getFirst(), theirs, names.get(rank)));
        }
      }
    }
  }
}
