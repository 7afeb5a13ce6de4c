package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Gathered;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Bruck's all-gather over the {@link Overlay}, by which ranks connect: log p rounds, in which each
 * rank sends every value once. It is a state machine, and serves one exchange after another.
 */
final class AllGather {
  private final int rank;
  private final int size;
  private final ControlMessage.Sender network;
  private final Map<Integer, Deque<Gathered>> arrived = new HashMap<>();

  /** Those of this rank and the ranks after it. */
  private List<byte[]> values = new ArrayList<>();

  AllGather(int rank, int size, ControlMessage.Sender network) {
    this.rank = rank;
    this.size = size;
    this.network = network;
  }

  void start(byte[] own) {
    values = new ArrayList<>(List.of(own));
    sendRound();
    advance();
  }

  void receive(int from, Gathered message) {
    arrived.computeIfAbsent(from, _ -> new ArrayDeque<>()).add(message);
    advance();
  }

  boolean isDone() {
    return values.size() == size;
  }

  /** Returns the rank whose values come next. */
  int awaited() {
    return (rank + values.size()) % size;
  }

  /** Returns the values by rank, once it {@link #isDone}. */
  List<byte[]> take() {
    List<byte[]> byRank = values;
    Collections.rotate(byRank, rank);
    values = new ArrayList<>();
    return byRank;
  }

  private void advance() {
    while (!values.isEmpty() && !isDone()) {
      Deque<Gathered> queue = arrived.get(awaited());
      if (queue == null || queue.isEmpty()) {
        return;
      }
      values.addAll(queue.remove().values());
      sendRound();
    }
  }

  private void sendRound() {
    int known = values.size();
    if (known < size) {
      List<byte[]> missing = List.copyOf(values.subList(0, Math.min(known, size - known)));
      network.send((rank - known + size) % size, new Gathered(missing));
    }
  }
}
