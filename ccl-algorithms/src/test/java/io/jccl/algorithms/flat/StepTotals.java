package io.jccl.algorithms.flat;

import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.PlansByLabel;
import io.jccl.algorithms.schedule.Form;
import io.jccl.algorithms.schedule.Traffic;
import io.jccl.algorithms.schedule.Traffic.Node;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * The factors of α, nβ and nγ in an algorithm's cost.
 *
 * @param sent as a part of the whole vector
 * @param reduced as a part of the whole vector
 */
record StepTotals(double steps, double sent, double reduced) {
  /** Adds up what an algorithm tells the cost model, for a link per pair. */
  static StepTotals stated(List<Step> steps) {
    return new StepTotals(
        steps.stream().mapToDouble(Step::repeats).sum(),
        steps.stream().mapToDouble(step -> step.repeats() * step.fraction()).sum(),
        steps.stream()
            .filter(step -> step.form() != Form.RESULT)
            .mapToDouble(step -> step.repeats() * step.peers() * step.fraction())
            .sum());
  }

  /**
   * Counts along the longest paths through the real schedules.
   *
   * @param onePort whether a rank sends one message at a time and receives one at a time
   */
  static StepTotals counted(Plan plan, boolean onePort) {
    List<Node> nodes = new Traffic(PlansByLabel.schedules(plan, true)).nodes();
    Map<Node, List<Node>> before = predecessors(nodes, onePort);
    ToDoubleFunction<Node> size = n -> (double) n.operation().places().size() / plan.blockCount();
    Map<Node, List<Node>> reducingInTurn = predecessors(nodes, false);
    Map<Integer, Node> lastReduced = new HashMap<>();
    nodes.stream()
        .filter(node -> node.operation().sources().size() > 1)
        .forEach(node -> reducingInTurn.get(node).add(lastReduced.put(node.rank(), node)));
    return new StepTotals(
        longestPath(before, node -> isSend(node) ? 1 : 0),
        longestPath(before, node -> isSend(node) ? size.applyAsDouble(node) : 0),
        longestPath(
            reducingInTurn,
            node -> (node.operation().sources().size() - 1) * size.applyAsDouble(node)));
  }

  private static Map<Node, List<Node>> predecessors(List<Node> nodes, boolean onePort) {
    Map<Node, List<Node>> before = new HashMap<>();
    nodes.forEach(node -> before.put(node, new ArrayList<>(node.senders())));
    nodes.forEach(node -> node.successors().forEach(next -> before.get(next).add(node)));
    Map<Integer, Node> lastSent = new HashMap<>();
    Map<Integer, Node> lastReceived = new HashMap<>();
    for (Node node : nodes) {
      if (onePort && isSend(node)) {
        before.get(node).add(lastSent.put(node.rank(), node));
      }
      for (Node send : onePort ? node.senders() : List.<Node>of()) {
        before.get(send).add(lastReceived.put(node.rank(), send));
      }
    }
    return before;
  }

  private static double longestPath(Map<Node, List<Node>> before, ToDoubleFunction<Node> weight) {
    Map<Node, Double> known = new HashMap<>();
    return before.keySet().stream()
        .mapToDouble(node -> longestTo(node, before, weight, known))
        .max()
        .orElse(0);
  }

  private static double longestTo(
      Node node,
      Map<Node, List<Node>> before,
      ToDoubleFunction<Node> weight,
      Map<Node, Double> known) {
    if (node == null) {
      return 0;
    }
    if (!known.containsKey(node)) {
      double longest = 0;
      for (Node earlier : before.get(node)) {
        longest = Math.max(longest, longestTo(earlier, before, weight, known));
      }
      known.put(node, longest + weight.applyAsDouble(node));
    }
    return known.get(node);
  }

  private static boolean isSend(Node node) {
    return node.consumer() != node;
  }
}
