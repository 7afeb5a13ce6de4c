package io.jccl.algorithms.plan;

import io.jccl.algorithms.schedule.ScheduleBuilder;
import java.util.function.IntUnaryOperator;

/** Moves parts between ranks outside the lanes and the ranks that act for them. */
final class Leaders {
  private Leaders() {}

  /** Has the owners give their parts to their leaders. */
  static void entrustParts(ScheduleBuilder schedule, int[] owners, IntUnaryOperator leaderOf) {
    for (int owner : owners) {
      move(schedule, owner, owner, leaderOf.applyAsInt(owner));
    }
  }

  /** Has the leaders give the owners their parts. */
  static void returnParts(ScheduleBuilder schedule, int[] owners, IntUnaryOperator leaderOf) {
    for (int owner : owners) {
      move(schedule, owner, leaderOf.applyAsInt(owner), owner);
    }
  }

  private static void move(ScheduleBuilder schedule, int owner, int from, int to) {
    int me = schedule.blocks().rank();
    if (from == me && to != me) {
      schedule.send(to, schedule.blocks().partOf(owner));
    } else if (to == me && from != me) {
      schedule.receive(from, schedule.blocks().partOf(owner));
    }
  }
}
