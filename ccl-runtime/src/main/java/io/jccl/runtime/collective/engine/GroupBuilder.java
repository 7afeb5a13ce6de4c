package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.CallGroup;
import io.jccl.ReduceOp;
import io.jccl.runtime.call.CallKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@link CallGroup}. */
final class GroupBuilder implements CallGroup {
  private final GroupIssuer issuer;
  private final List<Arguments> calls = new ArrayList<>();

  GroupBuilder(GroupIssuer issuer) {
    this.issuer = issuer;
  }

  @Override
  public CallGroup allReduce(Buffer in, Buffer out, ReduceOp op) {
    return add(new Arguments(CallKind.ALL_REDUCE, in, out, op, 0));
  }

  @Override
  public CallGroup reduce(Buffer in, @Nullable Buffer out, ReduceOp op, int root) {
    return add(new Arguments(CallKind.REDUCE, in, out, op, root));
  }

  @Override
  public CallGroup broadcast(Buffer data, int root) {
    return add(new Arguments(CallKind.BROADCAST, data, data, null, root));
  }

  @Override
  public CallGroup allGather(Buffer in, Buffer out) {
    return add(new Arguments(CallKind.ALL_GATHER, in, out, null, 0));
  }

  @Override
  public CallGroup allGatherV(Buffer in, Buffer out, long[] counts) {
    return add(new Arguments(CallKind.ALL_GATHER_V, in, out, null, 0, copy(counts), null));
  }

  @Override
  public CallGroup reduceScatter(Buffer in, Buffer out, ReduceOp op) {
    return add(new Arguments(CallKind.REDUCE_SCATTER, in, out, op, 0));
  }

  @Override
  public CallGroup reduceScatterV(Buffer in, long[] counts, Buffer out, ReduceOp op) {
    return add(new Arguments(CallKind.REDUCE_SCATTER_V, in, out, op, 0, copy(counts), null));
  }

  @Override
  public CallGroup gather(Buffer in, @Nullable Buffer out, int root) {
    return add(new Arguments(CallKind.GATHER, in, out, null, root));
  }

  @Override
  public CallGroup scatter(@Nullable Buffer in, Buffer out, int root) {
    return add(new Arguments(CallKind.SCATTER, in, out, null, root));
  }

  @Override
  public CallGroup allToAll(Buffer in, Buffer out) {
    return add(new Arguments(CallKind.ALL_TO_ALL, in, out, null, 0));
  }

  @Override
  public CallGroup allToAllV(Buffer in, long[] sendCounts, Buffer out, long[] receiveCounts) {
    return add(
        new Arguments(
            CallKind.ALL_TO_ALL_V, in, out, null, 0, copy(sendCounts), copy(receiveCounts)));
  }

  @Override
  public void run() {
    if (!calls.isEmpty()) {
      issuer.run(calls);
    }
  }

  private CallGroup add(Arguments call) {
    calls.add(call);
    return this;
  }

  private static long @Nullable [] copy(long @Nullable [] counts) {
    return counts == null ? null : counts.clone();
  }
}
