package io.jccl.runtime.collective.engine;

import io.jccl.AsyncCollectives;
import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.Options;
import io.jccl.ReceiveRequest;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.p2p.MessageView;
import org.jspecify.annotations.Nullable;

/** The asynchronous calls under one set of options. */
final class AsyncView implements AsyncCollectives {
  private final Issuer issuer;
  private final Views views;
  private final MessageView messages;

  AsyncView(Issuer issuer, Views views, MessageView messages) {
    this.messages = messages;
    this.issuer = issuer;
    this.views = views;
  }

  @Override
  public AsyncCollectives with(Options options) {
    return views.get(issuer.key().with(options)).async();
  }

  @Override
  public AsyncCollectives on(DeviceStream stream) {
    return views.get(issuer.key().on(stream)).async();
  }

  @Override
  public Request barrier() {
    return start(CallKind.BARRIER, Call.NOTHING, Call.NOTHING, null, 0);
  }

  @Override
  public Request allReduce(Buffer in, Buffer out, ReduceOp op) {
    return start(CallKind.ALL_REDUCE, in, out, op, 0);
  }

  @Override
  public Request reduce(Buffer in, @Nullable Buffer out, ReduceOp op, int root) {
    return start(CallKind.REDUCE, in, out, op, root);
  }

  @Override
  public Request broadcast(Buffer data, int root) {
    return start(CallKind.BROADCAST, data, data, null, root);
  }

  @Override
  public Request allGather(Buffer in, Buffer out) {
    return start(CallKind.ALL_GATHER, in, out, null, 0);
  }

  @Override
  public Request allGatherV(Buffer in, Buffer out, long[] counts, long @Nullable [] offsets) {
    return issuer.start(CallKind.ALL_GATHER_V, in, out, null, 0, counts, offsets, null, null);
  }

  @Override
  public Request reduceScatter(Buffer in, Buffer out, ReduceOp op) {
    return start(CallKind.REDUCE_SCATTER, in, out, op, 0);
  }

  @Override
  public Request reduceScatterV(
      Buffer in, long[] counts, long @Nullable [] offsets, Buffer out, ReduceOp op) {
    return issuer.start(CallKind.REDUCE_SCATTER_V, in, out, op, 0, counts, offsets, null, null);
  }

  @Override
  public Request gather(Buffer in, @Nullable Buffer out, int root) {
    return start(CallKind.GATHER, in, out, null, root);
  }

  @Override
  public Request gatherV(
      Buffer in,
      @Nullable Buffer out,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      int root) {
    return issuer.start(CallKind.GATHER_V, in, out, null, root, counts, offsets, null, null);
  }

  @Override
  public Request scatter(@Nullable Buffer in, Buffer out, int root) {
    return start(CallKind.SCATTER, in, out, null, root);
  }

  @Override
  public Request scatterV(
      @Nullable Buffer in,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      Buffer out,
      int root) {
    return issuer.start(CallKind.SCATTER_V, in, out, null, root, counts, offsets, null, null);
  }

  @Override
  public Request allToAll(Buffer in, Buffer out) {
    return start(CallKind.ALL_TO_ALL, in, out, null, 0);
  }

  @Override
  public Request allToAllV(
      Buffer in,
      long[] sendCounts,
      long @Nullable [] sendOffsets,
      Buffer out,
      long[] receiveCounts,
      long @Nullable [] receiveOffsets) {
    return issuer.start(
        CallKind.ALL_TO_ALL_V,
        in,
        out,
        null,
        0,
        sendCounts,
        sendOffsets,
        receiveCounts,
        receiveOffsets);
  }

  @Override
  public Request scan(Buffer in, Buffer out, ReduceOp op) {
    return start(CallKind.SCAN, in, out, op, 0);
  }

  @Override
  public Request exclusiveScan(Buffer in, Buffer out, ReduceOp op) {
    return start(CallKind.EXCLUSIVE_SCAN, in, out, op, 0);
  }

  @Override
  public Request send(Buffer data, int destination, int tag) {
    return messages.startSend(data, destination, tag, false);
  }

  @Override
  public Request sendSynchronously(Buffer data, int destination, int tag) {
    return messages.startSend(data, destination, tag, true);
  }

  @Override
  public ReceiveRequest receive(Buffer into, int source, int tag) {
    return messages.startReceive(into, source, tag);
  }

  private Request start(
      CallKind kind, @Nullable Buffer in, @Nullable Buffer out, @Nullable ReduceOp op, int root) {
    return issuer.start(kind, in, out, op, root, null, null, null, null);
  }
}
