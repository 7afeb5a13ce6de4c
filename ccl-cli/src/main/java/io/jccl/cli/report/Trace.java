package io.jccl.cli.report;

import java.util.List;
import java.util.stream.Stream;

/**
 * The calls of a timeline that all their ranks completed.
 *
 * @param hosts each rank's; empty if the timeline does not say
 * @param notes sentences on what is left out, or was corrected
 */
record Trace(List<String> hosts, List<MatchedCall> calls, List<String> notes) {
  int size() {
    return hosts.size();
  }

  String nameOf(int rank) {
    return rank + (hosts.get(rank).isEmpty() ? "" : " (" + hosts.get(rank) + ")");
  }

  Stream<Span> spans() {
    return calls.stream().flatMap(call -> call.spans().stream());
  }
}
