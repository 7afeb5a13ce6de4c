package io.jccl.runtime.control;

import java.util.Arrays;
import java.util.function.IntFunction;

/** A communicator's ranks, and their numbers in the whole job. Immutable. */
public final class RankMap {
  /** In place of the rank of one that is no member. */
  public static final int ABSENT = -1;

  private final int[] jobRanks;
  private final int rank;
  private final IntFunction<String> processes;

  /** Each job rank above its rank here, in order. */
  private final long[] index;

  /**
   * Makes a map.
   *
   * @param processes gives the host and pid of each job rank
   */
  public RankMap(int[] jobRanks, int ownJobRank, IntFunction<String> processes) {
    this.jobRanks = jobRanks;
    this.processes = processes;
    this.index = new long[jobRanks.length];
    for (int i = 0; i < index.length; i++) {
      index[i] = (long) jobRanks[i] << Integer.SIZE | i;
    }
    Arrays.sort(index);
    this.rank = find(ownJobRank);
  }

  /** Returns the map of some of these ranks, this one among them. */
  public RankMap select(int[] members) {
    int[] chosen = new int[members.length];
    for (int i = 0; i < chosen.length; i++) {
      chosen[i] = jobRanks[members[i]];
    }
    return Arrays.equals(chosen, jobRanks) ? this : new RankMap(chosen, jobRanks[rank], processes);
  }

  public int rank() {
    return rank;
  }

  public int size() {
    return jobRanks.length;
  }

  /** Returns a rank that a program has passed, or throws an IllegalArgumentException. */
  public int known(int given) {
    if (given < 0 || given >= size()) {
      throw new IllegalArgumentException(
          "There is no rank %s: ranks go from 0 to %s.".formatted(given, size() - 1));
    }
    return given;
  }

  public int jobRank(int member) {
    return jobRanks[member];
  }

  /** Returns them all, in an array that the caller does not change. */
  public int[] jobRanks() {
    return jobRanks;
  }

  /** Returns the rank here of one of the job's, or {@link #ABSENT}. */
  public int find(int jobRank) {
    int at = Arrays.binarySearch(index, (long) jobRank << Integer.SIZE);
    at = at < 0 ? -at - 1 : at;
    return at < index.length && index[at] >> Integer.SIZE == jobRank ? (int) index[at] : ABSENT;
  }

  /** Returns, for instance, "rank 0 (rank 5 of the job, node-b, pid 7711)". */
  public String nameOf(int member) {
    String inJob = member == jobRanks[member] ? "" : "rank " + jobRanks[member] + " of the job, ";
    return "rank " + member + " (" + inJob + processes.apply(jobRanks[member]) + ")";
  }

  /** Likewise for any of the job's ranks. */
  String nameOfJobRank(int jobRank) {
    int member = find(jobRank);
    return member == ABSENT
        ? "rank " + jobRank + " of the job (" + processes.apply(jobRank) + ")"
        : nameOf(member);
  }
}
