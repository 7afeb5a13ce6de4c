package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.schedule.Operand.Local;
import io.jccl.algorithms.schedule.Operation;
import io.jccl.algorithms.schedule.Place;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.algorithms.schedule.Space;
import java.util.BitSet;

/**
 * Which of a schedule's sends gain from zero-copy. A block that is read in place stays in the
 * reader's cache, and to write it while it is there takes up to three times as long as a copy would
 * have.
 */
final class ZeroCopyPolicy {
  /** The result in a buffer this large has left the reader's cache before the next call. */
  static final long UNCACHED_BYTES = 4 << 20;

  static final long NEVER = Long.MAX_VALUE;

  private final BitSet overwrittenInputs = new BitSet();

  ZeroCopyPolicy(Schedule schedule) {
    for (Operation operation : schedule.operations()) {
      if (schedule.blocks().inPlace() && operation.target() instanceof Local written) {
        written.places().stream()
            .filter(place -> place.space() == Space.OUTPUT)
            .forEach(place -> overwrittenInputs.set(place.slot()));
      }
    }
  }

  /** Returns the bytes that a shared buffer must have for a zero-copy send from it. */
  long leastBuffer(Operation send) {
    return send.places().stream().mapToLong(this::leastBuffer).max().orElse(NEVER);
  }

  private long leastBuffer(Place place) {
    if (place.space() == Space.INPUT) {
      return overwrittenInputs.get(place.slot()) ? NEVER : 0;
    }
    return UNCACHED_BYTES;
  }
}
