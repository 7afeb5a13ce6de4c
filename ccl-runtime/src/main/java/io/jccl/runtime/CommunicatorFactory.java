package io.jccl.runtime;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.MismatchException;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.control.Consensus.Decision;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.control.Failure;
import io.jccl.runtime.control.Supervisor;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Makes communicators from another. Their ranks only have to agree on who they are, and on an id,
 * which one of them offers.
 */
record CommunicatorFactory(CommunicatorResources parent) {
  /** What each rank tells the others in a split: its colour, its key and an id. */
  private static final int WORDS = 3;

  /** Does {@link Communicator#split}. */
  Optional<Communicator> split(int color, int key) {
    long call = parent.journal.entered() + 1;
    try (ControlPlane.Creation creation = begin()) {
      long[] all = gather(CallKind.SPLIT, color, key, creation);
      return make(call, color, membersOf(all, color), all);
    }
  }

  /** Does {@link Communicator#select}. */
  Optional<Communicator> select(int[] ranks) {
    if (!areDifferentRanks(ranks)) {
      throw parent.issuer.refuse(CallKind.SELECT, complaint(ranks));
    }
    long call = parent.journal.entered() + 1;
    int place = indexOf(ranks);
    int color = place < 0 ? -1 : ranks[0];
    try (ControlPlane.Creation creation = begin()) {
      long[] all = gather(CallKind.SELECT, color, place, creation);
      int[] members = membersOf(all, color);
      // Lists that start alike have one colour, so a rank can be content while another is not.
      byte[] content = new byte[size()];
      byte[] own = {(byte) (Arrays.equals(members, ranks) ? 1 : 0)};
      parent.issuer.allGather(CallKind.SELECT, Buffer.of(own), Buffer.of(content));
      if (Arrays.stream(members).anyMatch(member -> content[member] == 0)) {
        throw new MismatchException(
            "select: not all of the ranks %s passed that list, or another list has one of them."
                .formatted(Arrays.toString(ranks)));
      }
      return make(call, color, members, all);
    }
  }

  /** Does {@link Communicator#group}: lists go up a binary tree, and the id comes down. */
  Communicator group(int[] ranks) {
    int place = indexOf(ranks);
    if (place < 0 || !areDifferentRanks(ranks)) {
      throw new IllegalArgumentException("group: " + complaint(ranks) + ", this one among them.");
    }
    int[] children =
        Arrays.copyOfRange(
            ranks, Math.min(2 * place + 1, ranks.length), Math.min(2 * place + 3, ranks.length));
    try (ControlPlane.Creation creation = begin()) {
      long[] own = Arrays.stream(ranks).asLongStream().toArray();
      long[] id = {creation.id()};
      for (int child : children) {
        requireList(own, child);
      }
      if (place > 0) {
        parent.messages.sendForGroup(Buffer.of(own), ranks[(place - 1) / 2]);
        id = receiveFrom(ranks[(place - 1) / 2]);
      }
      for (int child : children) {
        parent.messages.sendForGroup(Buffer.of(id), child);
      }
      return make(id[0], "/group" + id[0] / Blocks.MAX_RANKS + "." + ranks[0], ranks);
    }
  }

  /** Does {@link Communicator#shrink}. */
  Communicator shrink() {
    try (ControlPlane.Creation creation = begin()) {
      Decision decision =
          parent.supervisor.agreement().shrink(creation.id(), parent.messages.timeout());
      int[] survivors =
          IntStream.range(0, size()).filter(rank -> !decision.absent().get(rank)).toArray();
      return make(decision.votes().id(), "/shrunk" + survivors.length, survivors);
    }
  }

  private ControlPlane.Creation begin() {
    parent.engine.requireOpen();
    return parent.context.control().beginCreation();
  }

  private long[] gather(CallKind kind, int color, int key, ControlPlane.Creation creation) {
    long[] all = new long[WORDS * size()];
    parent.issuer.allGather(
        kind, Buffer.of(new long[] {color, key, creation.id()}), Buffer.of(all));
    return all;
  }

  /** Returns the parent's ranks that have the colour, in their new order. */
  private int[] membersOf(long[] all, int color) {
    long[] keyed = new long[size()];
    int count = 0;
    for (int rank = 0; color >= 0 && rank < keyed.length; rank++) {
      if (all[WORDS * rank] == color) {
        keyed[count++] = all[WORDS * rank + 1] << Integer.SIZE | rank;
      }
    }
    Arrays.sort(keyed, 0, count);
    int[] members = new int[count];
    for (int i = 0; i < count; i++) {
      members[i] = (int) keyed[i];
    }
    return members;
  }

  private Optional<Communicator> make(long call, int color, int[] members, long[] all) {
    return members.length == 0
        ? Optional.empty()
        : Optional.of(make(all[WORDS * members[0] + 2], "/" + call + "." + color, members));
  }

  private Communicator make(long id, String suffix, int[] members) {
    Group group = parent.group.select(parent.context, members);
    return new CommunicatorImpl(
        new CommunicatorResources(parent.context, id, parent.supervisor.name() + suffix, group));
  }

  private void requireList(long[] own, int child) {
    long[] theirs = receiveFrom(child);
    if (!Arrays.equals(own, theirs)) {
      Supervisor supervisor = parent.supervisor;
      supervisor.fail(
          Failure.mismatch(
              "%s called group with %s but %s with %s. They must pass the same list."
                  .formatted(
                      supervisor.nameOf(parent.group.ranks().rank()),
                      Arrays.toString(own),
                      supervisor.nameOf(child),
                      Arrays.toString(theirs))));
      throw supervisor.exceptionFor("group");
    }
  }

  private long[] receiveFrom(int peer) {
    long[] words = new long[size()];
    return Arrays.copyOf(
        words, (int) parent.messages.receiveForGroup(Buffer.of(words), peer).count());
  }

  private boolean areDifferentRanks(int[] ranks) {
    return Arrays.stream(ranks).distinct().filter(r -> r >= 0 && r < size()).count()
        == ranks.length;
  }

  private String complaint(int[] ranks) {
    return "%s must be different ranks from 0 to %s".formatted(Arrays.toString(ranks), size() - 1);
  }

  private int indexOf(int[] ranks) {
    return IntStream.range(0, ranks.length)
        .filter(i -> ranks[i] == parent.group.ranks().rank())
        .min()
        .orElse(-1);
  }

  private int size() {
    return parent.group.ranks().size();
  }
}
