package io.jccl.algorithms.check;

import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.InvalidScheduleException;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.Stage;
import io.jccl.algorithms.schedule.Traffic;
import io.jccl.algorithms.schedule.Traffic.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/**
 * Runs one round of all ranks' schedules on symbols. Sends are unbuffered: one ends only together
 * with the operation that receives it. What cannot deadlock so cannot deadlock on any finite queue,
 * and since a rank ends one round before it starts the next, one round stands for all.
 */
public final class Checker {
  private final List<Memory> memories;

  private Checker(List<Schedule> schedules) {
    this.memories = schedules.stream().map(schedule -> new Memory(schedule.blocks())).toList();
  }

  /**
   * Checks the schedules of all ranks, in rank order.
   *
   * @param strict whether reductions must combine in rank order
   * @throws InvalidScheduleException if they may race or deadlock, if a result lacks a contribution
   *     or has one twice, or if ranks that should agree reduce in different ways
   */
  public static void check(List<Schedule> schedules, boolean strict) {
    schedules.forEach(Races::check);
    var checker = new Checker(schedules);
    List<Node> nodes = new Traffic(schedules).nodes();
    checker.run(nodes);
    runInOrder(nodes);
    BoundedSlots.check(schedules.stream().map(Stage::of).toList(), Stage.SLOTS);
    new Results(schedules.stream().map(Schedule::blocks).toList(), checker.memories, strict)
        .check();
  }

  private void run(List<Node> nodes) {
    // A receive and the sends that feed it are one event, which waits for what any of them does.
    int[] waitingFor = new int[nodes.size()];
    nodes.forEach(node -> waitingFor[node.consumer().id()] += node.operation().after().size());
    Deque<Node> ready = new ArrayDeque<>();
    nodes.stream().filter(n -> n.consumer() == n && waitingFor[n.id()] == 0).forEach(ready::add);
    while (!ready.isEmpty()) {
      Node event = ready.poll();
      perform(event);
      List<Node> ended = new ArrayList<>(event.senders());
      ended.add(event);
      for (Node node : ended) {
        for (Node next : node.successors()) {
          if (--waitingFor[next.consumer().id()] == 0) {
            ready.add(next.consumer());
          }
        }
      }
    }
    requireEnded(nodes, waitingFor, "Deadlock: ");
  }

  /** Small calls and streams do a rank's operations as they are written, with buffered sends. */
  private static void runInOrder(List<Node> nodes) {
    int[] waitingFor = new int[nodes.size()];
    Deque<Node> ready = new ArrayDeque<>();
    for (Node node : nodes) {
      boolean first = node.id() == 0 || nodes.get(node.id() - 1).rank() != node.rank();
      waitingFor[node.id()] = node.senders().size() + (first ? 0 : 1);
      if (waitingFor[node.id()] == 0) {
        ready.add(node);
      }
    }
    while (!ready.isEmpty()) {
      Node node = ready.poll();
      int next = node.id() + 1;
      if (next < nodes.size() && nodes.get(next).rank() == node.rank() && --waitingFor[next] == 0) {
        ready.add(nodes.get(next));
      }
      if (node.consumer().id() != node.id() && --waitingFor[node.consumer().id()] == 0) {
        ready.add(node.consumer());
      }
    }
    requireEnded(nodes, waitingFor, "Deadlock in the order as written: ");
  }

  private static void requireEnded(List<Node> nodes, int[] waitingFor, String complaint) {
    for (Node node : nodes) {
      if (waitingFor[node.id()] > 0) {
        throw new InvalidScheduleException(complaint + node + " never ends.");
      }
    }
  }

  private void perform(Node node) {
    List<Place> targets = node.operation().places();
    List<List<Term>> operands = new ArrayList<>();
    Iterator<Node> senders = node.senders().iterator();
    for (Operand source : node.operation().sources()) {
      operands.add(
          switch (source) {
            case Local local -> read(node, local);
            case Remote remote -> message(senders.next(), remote, node);
          });
    }
    for (int i = 0; i < targets.size(); i++) {
      Term term = operands.getFirst().get(i);
      for (List<Term> operand : operands.subList(1, operands.size())) {
        term = combine(node, term, operand.get(i));
      }
      Place target = targets.get(i);
      memories.get(node.rank()).write(target, convert(node, term, target.form(), operands.size()));
    }
  }

  private List<Term> read(Node node, Local local) {
    return local.places().stream().map(memories.get(node.rank())::read).toList();
  }

  private List<Term> message(Node send, Remote expected, Node receive) {
    Form form = ((Remote) send.operation().target()).form();
    List<Place> places = send.operation().places();
    int wanted = receive.operation().places().size();
    if (form != expected.form() || places.size() != wanted) {
      throw new InvalidScheduleException(
          "%s %s blocks from %s meet %s %s blocks in %s."
              .formatted(places.size(), form, send, wanted, expected.form(), receive));
    }
    return read(send, new Local(places)).stream().map(t -> convert(send, t, form, 1)).toList();
  }

  private static Term combine(Node node, Term left, Term right) {
    if (left.block() != right.block()) {
      throw new InvalidScheduleException(
          "Block %s is reduced with block %s in %s.".formatted(left.block(), right.block(), node));
    }
    if (left.form() == Form.RESULT || right.form() == Form.RESULT) {
      throw new InvalidScheduleException("A finished result is reduced again in " + node + ".");
    }
    return left.combinedWith(right);
  }

  private static Term convert(Node node, Term term, Form form, int operands) {
    if (form.compareTo(term.form()) < 0) {
      throw new InvalidScheduleException(
          "Block %s goes back from %s to %s in %s."
              .formatted(term.block(), term.form(), form, node));
    }
    return term.in(form, operands > 1);
  }
}
