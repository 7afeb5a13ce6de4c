package io.jccl.runtime.call;

import io.jccl.Collective;
import io.jccl.algorithms.schedule.Blocks;

/** What has a place in a communicator's call order, with the shape of its buffers. */
public enum CallKind {
  BARRIER(Collective.BARRIER),
  ALL_REDUCE(Collective.ALL_REDUCE),
  REDUCE(Collective.REDUCE),
  BROADCAST(Collective.BROADCAST),
  ALL_GATHER(Collective.ALL_GATHER),
  REDUCE_SCATTER(Collective.REDUCE_SCATTER),
  GATHER(Collective.GATHER),
  SCATTER(Collective.SCATTER),
  ALL_TO_ALL(Collective.ALL_TO_ALL),
  SCAN(Collective.SCAN),
  EXCLUSIVE_SCAN(Collective.EXCLUSIVE_SCAN),
  ALL_GATHER_V(Collective.ALL_GATHER, Counts.COMMON),
  REDUCE_SCATTER_V(Collective.REDUCE_SCATTER, Counts.COMMON),
  GATHER_V(Collective.GATHER, Counts.PRIVATE),
  SCATTER_V(Collective.SCATTER, Counts.PRIVATE),
  ALL_TO_ALL_V(Collective.ALL_TO_ALL, Counts.PRIVATE),
  /** An allToAllV whose counts only the GPU knows. */
  COUNTED_ALL_TO_ALL(Collective.ALL_TO_ALL, Counts.PRIVATE, "allToAllV with device counts"),
  // From here on, the arguments are the library's own and mean nothing to a user.
  SPLIT(Collective.ALL_GATHER, Counts.EQUAL, "split"),
  SELECT(Collective.ALL_GATHER, Counts.EQUAL, "select"),
  GROW(Collective.ALL_GATHER, Counts.EQUAL, "grow"),
  DEVICE_SETUP(Collective.ALL_GATHER, Counts.EQUAL, "the set-up of device calls"),
  WINDOW(Collective.ALL_GATHER, Counts.EQUAL, "createWindow"),
  FENCE(Collective.ALL_GATHER, Counts.EQUAL, "a window's fence"),
  WINDOW_CLOSE(Collective.ALL_GATHER, Counts.EQUAL, "a window's close"),
  GROUP(Collective.BARRIER, Counts.EQUAL, "a group of calls"),
  ROUTE(Collective.ALL_GATHER, Counts.EQUAL, "route"),
  DISPATCH(Collective.ALL_TO_ALL, Counts.EQUAL, "dispatch"),
  COMBINE(Collective.ALL_TO_ALL, Counts.EQUAL, "combine"),
  REFUSED(Collective.BARRIER, Counts.EQUAL, "a refused call");

  private final Collective collective;
  private final Counts counts;
  private final String label;
  private final boolean reduces;
  private final boolean rooted;
  private final boolean readsAllBlocks;
  private final boolean writesAllBlocks;

  /** Who knows the lengths of the blocks. */
  public enum Counts {
    /** They are all the same. */
    EQUAL,
    /** All ranks pass all of them. */
    COMMON,
    /** Only the two ends of a block need to know its length. */
    PRIVATE
  }

  CallKind(Collective collective) {
    this(collective, Counts.EQUAL, collective.toString());
  }

  CallKind(Collective collective, Counts counts) {
    this(collective, counts, collective + "V");
  }

  CallKind(Collective collective, Counts counts, String label) {
    this.collective = collective;
    this.counts = counts;
    this.label = label;
    this.reduces = Blocks.reduces(collective) && collective != Collective.BARRIER;
    this.rooted = Blocks.isRooted(collective);
    boolean gathers = collective == Collective.ALL_GATHER || collective == Collective.GATHER;
    this.readsAllBlocks = Blocks.isPerRank(collective) && !gathers;
    this.writesAllBlocks = gathers || collective == Collective.ALL_TO_ALL;
  }

  /** Returns the plain form of a collective. */
  public static CallKind of(Collective collective) {
    return valueOf(collective.name());
  }

  public Collective collective() {
    return collective;
  }

  public Counts counts() {
    return counts;
  }

  /** Returns whether it takes an operator. */
  public boolean reduces() {
    return reduces;
  }

  public boolean isRooted() {
    return rooted;
  }

  /** Returns whether its input has a block for each rank. */
  public boolean readsAllBlocks() {
    return readsAllBlocks;
  }

  /** Returns whether its output has a block for each rank. */
  public boolean writesAllBlocks() {
    return writesAllBlocks;
  }

  boolean readsAtRootOnly() {
    return collective == Collective.SCATTER;
  }

  boolean writesAtRootOnly() {
    return collective == Collective.REDUCE || collective == Collective.GATHER;
  }

  @Override
  public String toString() {
    return label;
  }
}
