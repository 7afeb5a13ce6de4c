package io.jccl.runtime.setup;

import io.jccl.JcclException;
import io.jccl.runtime.setup.Exchange.Outcomes;
import io.jccl.runtime.transport.shm.SharedDirectory;
import io.jccl.runtime.transport.shm.ShmTransport;
import io.jccl.runtime.transport.socket.Message;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the ranks of a host through shared memory. If any of them cannot, all of them do without,
 * and each is a node of its own.
 */
final class NodeSetup {
  // What a rank's lanes take together, about.
  private static final int CALL_BYTES = 4 << 20;
  private static final int MESSAGE_BYTES = 1 << 20;

  private final Exchange exchange;
  private final int rank;
  private final List<Integer> neighbours;

  /** For collective calls and for messages; none if this rank is alone on its node. */
  private final List<ShmTransport> transports = new ArrayList<>();

  NodeSetup(Exchange exchange, List<Card> cards) {
    this.exchange = exchange;
    this.rank = exchange.rank();
    String host = cards.get(rank).host();
    this.neighbours =
        IntStream.range(0, cards.size())
            .filter(other -> cards.get(other).host().equals(host))
            .boxed()
            .toList();
  }

  void run() {
    Outcomes made = exchange.attempt(this::create);
    Optional<String> early = troubleAmongNeighbours(made);
    Outcomes attached = exchange.attempt(() -> attach(early.isEmpty() ? made : null));
    Optional<String> trouble = early.or(() -> troubleAmongNeighbours(attached));
    if (trouble.isPresent()) {
      close();
      if (rank == neighbours.getFirst()) {
        System.getLogger("io.jccl")
            .log(Level.WARNING, "This host's ranks fall back on the network: " + trouble.get());
      }
    }
    transports.forEach(ShmTransport::seal);
  }

  /** Returns null if this rank is alone on its node. */
  @Nullable ShmTransport forCalls() {
    return transports.isEmpty() ? null : transports.getFirst();
  }

  @Nullable ShmTransport forMessages() {
    return transports.isEmpty() ? null : transports.getLast();
  }

  /** Returns the lowest rank of this rank's node. */
  int node() {
    return transports.isEmpty() ? rank : neighbours.getFirst();
  }

  /** Returns this rank's place among those of its host, whether or not they share memory. */
  int localRank() {
    return neighbours.indexOf(rank);
  }

  void close() {
    transports.forEach(ShmTransport::close);
    transports.clear();
  }

  private byte[] create() {
    if (neighbours.size() == 1) {
      return new byte[0];
    }
    try {
      transports.add(new ShmTransport(neighbours, rank, CALL_BYTES));
      transports.add(new ShmTransport(neighbours, rank, MESSAGE_BYTES));
      return new Message().list(transports, (out, each) -> out.bytes(each.address())).toBytes();
    } catch (IOException e) {
      throw new JcclException(SharedDirectory.explain(e), e);
    }
  }

  private byte[] attach(@Nullable Outcomes made) {
    try {
      for (int i = 0; made != null && i < transports.size(); i++) {
        transports.get(i).attach(addressesOf(made, i));
      }
      return new byte[0];
    } catch (IOException e) {
      throw new JcclException(SharedDirectory.explain(e), e);
    }
  }

  private static List<byte[]> addressesOf(Outcomes made, int transport) {
    return made.values().stream()
        .map(
            all ->
                all.length == 0
                    ? all
                    : new Message.Reader(all).list(Message.Reader::bytes).get(transport))
        .toList();
  }

  private Optional<String> troubleAmongNeighbours(Outcomes outcomes) {
    return outcomes.firstTrouble(neighbours.stream().mapToInt(Integer::intValue));
  }
}
