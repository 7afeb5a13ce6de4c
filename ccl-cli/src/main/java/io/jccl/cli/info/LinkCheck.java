package io.jccl.cli.info;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Times the links between nodes, each way. In a round, nodes pair off and the nth rank of each
 * sends to the other's, so that every NIC has its turn and no node has two flows at once.
 */
final class LinkCheck {
  /** A link is slow below this part of a good one's rate. */
  private static final double SLOW = 0.4;

  /** Up to so many nodes, all pairs are timed. */
  private static final int ALL_PAIRS = 16;

  private static final int MOST_RANKS_A_NODE = 8;
  private static final int MOST_SUSPECTS = 64;
  private static final int LEAST_BYTES = 64 << 10;
  private static final int MOST_BYTES = 16 << 20;
  private static final int GROWTH = 4;
  private static final long ENOUGH_NANOS = 20_000_000;
  private static final int REPEATS = 3;

  private final Communicator comm;
  private final List<List<Integer>> nodes = new ArrayList<>();

  record Link(int from, int to, double bytesPerSecond) {}

  /** The reference is the rate that a quarter of the links reach. */
  record Result(int measured, double reference, List<Link> slow) {}

  LinkCheck(Communicator comm) {
    this.comm = comm;
    for (int rank = 0; rank < comm.size(); rank++) {
      while (nodes.size() <= comm.nodeOf(rank)) {
        nodes.add(new ArrayList<>());
      }
      nodes.get(comm.nodeOf(rank)).add(rank);
    }
  }

  /** Gives every rank the same result. */
  Result run() {
    if (nodes.size() == 1) {
      return new Result(0, 0, List.of());
    }
    try (Buffer data = comm.allocate(DataType.INT8, MOST_BYTES)) {
      List<List<Link>> rounds = rounds();
      // Until the JIT has compiled the transport, any link is slow.
      rounds.subList(0, 2).forEach(round -> time(round, data));
      List<Link> links = new ArrayList<>();
      rounds.forEach(round -> links.addAll(time(round, data)));
      links.sort(Comparator.comparingDouble(Link::bytesPerSecond));
      double reference = links.get(links.size() * 3 / 4).bytesPerSecond;
      List<Link> slow = new ArrayList<>();
      for (Link link : links.subList(0, Math.min(links.size(), MOST_SUSPECTS))) {
        // Other flows, or a pause, may have slowed it, so it gets two chances by itself.
        for (int chances = 2; chances > 0 && link.bytesPerSecond < SLOW * reference; chances--) {
          link = time(List.of(link), data).getFirst();
        }
        if (link.bytesPerSecond < SLOW * reference) {
          slow.add(link);
        }
      }
      slow.sort(Comparator.comparingInt(Link::from).thenComparingInt(Link::to));
      return new Result(links.size(), reference, slow);
    }
  }

  /** Node n pairs with n ^ mask. A large job takes only masks that reach near and far. */
  private List<List<Link>> rounds() {
    int widest = Math.min(MOST_RANKS_A_NODE, nodes.stream().mapToInt(List::size).max().orElse(1));
    List<List<Link>> rounds = new ArrayList<>();
    for (int mask = 1; mask < 2 * Integer.highestOneBit(nodes.size() - 1); mask++) {
      boolean isTaken = mask < ALL_PAIRS || Integer.bitCount(mask) == 1;
      for (int place = 0; isTaken && place < widest; place++) {
        List<Link> out = round(mask, place);
        rounds.add(out);
        rounds.add(out.stream().map(link -> new Link(link.to, link.from, 0)).toList());
      }
    }
    return rounds;
  }

  private List<Link> round(int mask, int place) {
    return IntStream.range(0, nodes.size())
        .filter(node -> node < (node ^ mask) && (node ^ mask) < nodes.size())
        .filter(node -> place < Math.max(nodes.get(node).size(), nodes.get(node ^ mask).size()))
        .mapToObj(node -> new Link(rankAt(node, place), rankAt(node ^ mask, place), 0))
        .toList();
  }

  private int rankAt(int node, int place) {
    return nodes.get(node).get(place % nodes.get(node).size());
  }

  private List<Link> time(List<Link> round, Buffer data) {
    double[] rates = new double[round.size()];
    for (int i = 0; i < rates.length; i++) {
      if (round.get(i).from == comm.rank()) {
        rates[i] = send(round.get(i).to, data);
      } else if (round.get(i).to == comm.rank()) {
        answer(round.get(i).from, data);
      }
    }
    comm.allReduce(Buffer.of(rates), ReduceOp.MAX);
    return IntStream.range(0, rates.length)
        .mapToObj(i -> new Link(round.get(i).from, round.get(i).to, rates[i]))
        .toList();
  }

  /** Messages grow until one takes long enough, so a slow link holds nobody up. */
  private double send(int peer, Buffer data) {
    int bytes = LEAST_BYTES;
    long least = bestOfSeveral(peer, data, bytes);
    while (bytes < MOST_BYTES && least < ENOUGH_NANOS) {
      bytes *= GROWTH;
      least = bestOfSeveral(peer, data, bytes);
    }
    comm.send(data.slice(0, 0), peer, 0);
    return 1e9 * bytes / least;
  }

  private long bestOfSeveral(int peer, Buffer data, int bytes) {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < REPEATS; i++) {
      long start = System.nanoTime();
      comm.send(data.slice(0, bytes), peer, 0);
      comm.receive(data.slice(0, 0), peer, 0);
      least = Math.min(least, System.nanoTime() - start);
    }
    return least;
  }

  private void answer(int peer, Buffer data) {
    while (comm.receive(data, peer, 0).count() > 0) {
      comm.send(data.slice(0, 0), peer, 0);
    }
  }
}
