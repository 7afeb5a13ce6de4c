package io.jccl.train;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.LocalOperations;
import io.jccl.ReduceOp;
import io.jccl.train.Span.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Finds the gradients that no rank has used, and keeps those that share a span with others. */
final class UnusedGradients {
  private final Communicator comm;
  private final LocalOperations local;
  private final Map<DataType, Buffer> memories = new HashMap<>();
  private final Map<DataType, Buffer> residuals = new HashMap<>();

  private record Copy(Buffer original, Buffer kept) {}

  UnusedGradients(Communicator comm, LocalOperations local, List<Span> spans) {
    this.comm = comm;
    this.local = local;
    for (Span span : spans) {
      if (span.members().size() > 1) {
        makeRoom(memories, span.memory());
        if (span.residual() != null) {
          makeRoom(residuals, span.residual());
        }
      }
    }
  }

  /** Collectively returns the members of a bucket that count on no rank. */
  List<Member> among(List<Span> bucket, IntPredicate counts) {
    List<Member> members = bucket.stream().flatMap(span -> span.members().stream()).toList();
    byte[] used = new byte[members.size()];
    for (int i = 0; i < used.length; i++) {
      used[i] = (byte) (counts.test(members.get(i).parameter()) ? 1 : 0);
    }
    comm.allReduce(Buffer.of(used), ReduceOp.BITWISE_OR);
    List<Member> unused = new ArrayList<>();
    for (int i = 0; i < used.length; i++) {
      if (used[i] == 0) {
        unused.add(members.get(i));
      }
    }
    return unused;
  }

  /** Runs a span's reduction, and then gives some of its members back what they had. */
  void keepThrough(Span span, List<Member> unused, Runnable reduction) {
    List<Copy> copies = new ArrayList<>();
    for (Member member : unused) {
      if (!member.mirrored()) {
        copies.add(copyOf(member, span.memory(), memories));
      }
      if (span.residual() != null) {
        copies.add(copyOf(member, span.residual(), residuals));
      }
    }
    copies.forEach(copy -> local.copy(copy.original, copy.kept));
    reduction.run();
    copies.forEach(copy -> local.copy(copy.kept, copy.original));
  }

  private static Copy copyOf(Member member, Buffer whole, Map<DataType, Buffer> room) {
    Buffer kept = Objects.requireNonNull(room.get(whole.type()));
    long count = member.visible().count();
    return new Copy(whole.slice(member.offset(), count), kept.slice(member.offset(), count));
  }

  private void makeRoom(Map<DataType, Buffer> room, Buffer like) {
    Buffer before = room.get(like.type());
    if (before == null || before.count() < like.count()) {
      if (before != null) {
        before.close();
      }
      room.put(like.type(), Scratch.allocate(comm, like.isOnDevice(), like.type(), like.count()));
    }
  }
}
