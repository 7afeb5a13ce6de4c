package io.jccl.algorithms.check;

import io.jccl.algorithms.schedule.InvalidScheduleException;
import io.jccl.algorithms.schedule.Operand;
import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operand.Remote;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.Space;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks that one rank's operations are ordered wherever they share memory or a link, so that every
 * order that an executor may pick gives the same result.
 */
final class Races {
  private final Schedule schedule;
  private final Map<Object, Integer> lastWriter = new HashMap<>();
  private final Map<Object, List<Integer>> readers = new HashMap<>();

  private Races(Schedule schedule) {
    this.schedule = schedule;
  }

  static void check(Schedule schedule) {
    var races = new Races(schedule);
    for (int i = 0; i < schedule.operations().size(); i++) {
      races.visit(i, schedule.operations().get(i));
    }
  }

  private void visit(int index, Operation operation) {
    if (operation.after().stream().anyMatch(earlier -> earlier >= index)) {
      throw invalid("operation %s waits for one that is not before it".formatted(index));
    }
    for (Operand source : operation.sources()) {
      switch (source) {
        case Remote remote -> write(index, "the link from rank " + remote.peer());
        case Local local -> local.places().forEach(place -> read(index, cell(place)));
      }
    }
    switch (operation.target()) {
      case Remote remote -> write(index, "the link to rank " + remote.peer());
      case Local local -> local.places().forEach(place -> write(index, writable(index, place)));
    }
  }

  private Cell writable(int index, Place place) {
    if (place.space() == Space.INPUT) {
      throw invalid("operation %s writes the input".formatted(index));
    }
    if (place.space() == Space.SCRATCH && place.slot() >= schedule.scratchSlots()) {
      throw invalid("operation %s writes beyond the scratch memory".formatted(index));
    }
    return cell(place);
  }

  private Cell cell(Place place) {
    return Cell.of(place, schedule.blocks().inPlace());
  }

  private void read(int index, Object resource) {
    requireOrder(lastWriter.getOrDefault(resource, index), index, resource);
    readers.computeIfAbsent(resource, _ -> new ArrayList<>()).add(index);
  }

  private void write(int index, Object resource) {
    requireOrder(lastWriter.getOrDefault(resource, index), index, resource);
    readers.getOrDefault(resource, List.of()).forEach(r -> requireOrder(r, index, resource));
    readers.remove(resource);
    lastWriter.put(resource, index);
  }

  private void requireOrder(int earlier, int later, Object resource) {
    if (earlier == later || schedule.operations().get(later).after().contains(earlier)) {
      return;
    }
    var reached = new BitSet();
    Deque<Integer> open = new ArrayDeque<>(List.of(later));
    while (!open.isEmpty()) {
      for (int before : schedule.operations().get(open.pop()).after()) {
        if (before >= earlier && !reached.get(before)) {
          reached.set(before);
          open.push(before);
        }
      }
    }
    if (!reached.get(earlier)) {
      throw invalid("operations %s and %s race for %s".formatted(earlier, later, resource));
    }
  }

  private InvalidScheduleException invalid(String fault) {
    return new InvalidScheduleException("On rank " + schedule.blocks().rank() + ", " + fault + ".");
  }
}
