package io.jccl.runtime.bootstrap;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;

/**
 * Who the ranks of a job that has grown were before. It is empty for a job that has not.
 *
 * @param lineage the same for all jobs that stem from one connect
 * @param generation how many times the job has grown
 * @param members one for each rank
 */
public record Roster(String lineage, int generation, List<Member> members) {
  public static final Roster NONE = new Roster("", 0, List.of());

  /** The seat of a rank that has just joined, and takes the lowest that is free. */
  public static final int NO_SEAT = -1;

  /**
   * One rank.
   *
   * @param id stays the same as the job grows
   * @param seat its place on its host, from which its GPU follows
   */
  public record Member(long id, int seat) {}

  static Roster read(Message.Reader in) {
    return new Roster(
        in.text(),
        in.smallNumber(),
        in.list(each -> new Member(each.number(), each.smallNumber())));
  }

  public Member memberOf(int rank) {
    return members.isEmpty() ? new Member(rank, NO_SEAT) : members.get(rank);
  }

  void writeTo(Message out) {
    out.text(lineage)
        .number(generation)
        .list(members, (each, member) -> each.number(member.id).number(member.seat));
  }
}
