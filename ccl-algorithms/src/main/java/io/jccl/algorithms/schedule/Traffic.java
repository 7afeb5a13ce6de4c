package io.jccl.algorithms.schedule;

import io.jccl.algorithms.schedule.Operand.Remote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All ranks' operations as one graph, with every send joined to its receive. No rank builds this;
 * it is for the checker and the simulator.
 */
public final class Traffic {
  private final List<Node> nodes = new ArrayList<>();

  /** One operation of one rank. */
  public static final class Node {
    private final int id;
    private final int rank;
    private final int index;
    private final Operation operation;
    private final List<Node> successors = new ArrayList<>(2);
    private final List<Node> senders = new ArrayList<>(0);
    private @Nullable Node receiver;

    private Node(int id, int rank, int index, Operation operation) {
      this.id = id;
      this.rank = rank;
      this.index = index;
      this.operation = operation;
    }

    /** Returns this node's place in {@link Traffic#nodes}. */
    public int id() {
      return id;
    }

    public int rank() {
      return rank;
    }

    public Operation operation() {
      return operation;
    }

    /** Returns the operations of the same rank that wait for this one. */
    public List<Node> successors() {
      return successors;
    }

    /** Returns the sends that feed this operation, in the order of its sources. */
    public List<Node> senders() {
      return senders;
    }

    /** Returns the operation that this send feeds, or this one if it is no send. */
    public Node consumer() {
      return receiver == null ? this : receiver;
    }

    @Override
    public String toString() {
      return "operation " + index + " of rank " + rank;
    }
  }

  private record Direction(int from, int to) {}

  /**
   * Joins the schedules of all ranks, in rank order.
   *
   * @throws InvalidScheduleException if a send or a receive has no counterpart
   */
  public Traffic(List<Schedule> schedules) {
    Map<Direction, Deque<Node>> sends = new HashMap<>();
    for (int rank = 0; rank < schedules.size(); rank++) {
      int first = nodes.size();
      for (Operation operation : schedules.get(rank).operations()) {
        var node = new Node(nodes.size(), rank, nodes.size() - first, operation);
        nodes.add(node);
        operation.after().forEach(earlier -> nodes.get(first + earlier).successors.add(node));
        if (operation.target() instanceof Remote to) {
          sends.computeIfAbsent(new Direction(rank, to.peer()), _ -> new ArrayDeque<>(2)).add(node);
        }
      }
    }
    nodes.forEach(node -> findSenders(node, sends));
    for (Deque<Node> left : sends.values()) {
      if (!left.isEmpty()) {
        throw new InvalidScheduleException("Nobody receives what " + left.peek() + " sends.");
      }
    }
  }

  public List<Node> nodes() {
    return nodes;
  }

  private static void findSenders(Node node, Map<Direction, Deque<Node>> sends) {
    for (Operand source : node.operation.sources()) {
      if (source instanceof Remote from) {
        Deque<Node> waiting = sends.get(new Direction(from.peer(), node.rank));
        Node send = waiting == null ? null : waiting.poll();
        if (send == null) {
          throw new InvalidScheduleException(
              "Rank %s never sends what %s receives.".formatted(from.peer(), node));
        }
        send.receiver = node;
        node.senders.add(send);
      }
    }
  }
}
