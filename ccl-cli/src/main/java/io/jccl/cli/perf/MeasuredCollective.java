package io.jccl.cli.perf;

import io.jccl.Collective;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The calls that can be measured. */
public enum MeasuredCollective {
  ALL_REDUCE(Collective.ALL_REDUCE),
  REDUCE(Collective.REDUCE),
  BROADCAST(Collective.BROADCAST),
  ALL_GATHER(Collective.ALL_GATHER),
  REDUCE_SCATTER(Collective.REDUCE_SCATTER),
  GATHER(Collective.GATHER),
  SCATTER(Collective.SCATTER),
  ALL_TO_ALL(Collective.ALL_TO_ALL),
  ALL_TO_ALL_V(null),
  SEND_RECV(null),
  SCAN(Collective.SCAN),
  BARRIER(Collective.BARRIER);

  private final @Nullable Collective collective;

  MeasuredCollective(@Nullable Collective collective) {
    this.collective = collective;
  }

  /** Returns the collective whose algorithm is chosen by the size, if there is one. */
  Optional<Collective> collective() {
    return Optional.ofNullable(collective);
  }

  boolean worksInPlace() {
    return this != ALL_TO_ALL_V && this != SEND_RECV;
  }

  /** Returns whether the call is defined for a type and an operator. */
  public boolean accepts(BuiltInType type, BuiltInOp op) {
    return !reduces() || (op.supports(type) && !(this == SCAN && op == BuiltInOp.AVG));
  }

  boolean reduces() {
    return this == ALL_REDUCE || this == REDUCE || this == REDUCE_SCATTER || this == SCAN;
  }

  boolean hasRoot() {
    return this == REDUCE || this == BROADCAST || this == GATHER || this == SCATTER;
  }

  boolean inputHasAllBlocks() {
    return this == REDUCE_SCATTER || this == SCATTER || this == ALL_TO_ALL || this == ALL_TO_ALL_V;
  }

  boolean outputHasAllBlocks() {
    return this == ALL_GATHER || this == GATHER || this == ALL_TO_ALL || this == ALL_TO_ALL_V;
  }

  boolean hasBlocks() {
    return inputHasAllBlocks() || outputHasAllBlocks();
  }

  /** Returns what turns size over time into the rate of the busiest link, whatever the ranks. */
  public double busFactor(int ranks) {
    double others = (ranks - 1.0) / ranks;
    return switch (this) {
      case ALL_REDUCE -> 2 * others;
      case ALL_GATHER, REDUCE_SCATTER, GATHER, SCATTER, ALL_TO_ALL, ALL_TO_ALL_V -> others;
      case REDUCE, BROADCAST, SEND_RECV, SCAN, BARRIER -> 1;
    };
  }

  @Override
  public String toString() {
    return name().replace("_", "").toLowerCase(Locale.ROOT);
  }
}
