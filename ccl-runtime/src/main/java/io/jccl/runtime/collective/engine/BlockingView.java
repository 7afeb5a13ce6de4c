package io.jccl.runtime.collective.engine;

import io.jccl.AsyncCollectives;
import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.CallGroup;
import io.jccl.Collective;
import io.jccl.Collectives;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.Explanation;
import io.jccl.LocalOperations;
import io.jccl.MatchedMessage;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.Status;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.p2p.MessageView;
import io.jccl.spi.RoutingKernels;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The blocking calls under one set of options. */
public class BlockingView implements Collectives, RoutingKernels.Factory {
  private final Issuer issuer;
  private final Views views;
  private final MessageView messages;
  private final AsyncView async;

  protected BlockingView(Issuer issuer, Views views) {
    this.issuer = issuer;
    this.views = views;
    this.messages = views.messages(issuer.key());
    this.async = new AsyncView(issuer, views, messages);
  }

  @Override
  public final AsyncCollectives async() {
    return async;
  }

  @Override
  public final Collectives with(Options options) {
    return views.get(issuer.key().with(options));
  }

  @Override
  public final Collectives on(DeviceStream stream) {
    return views.get(issuer.key().on(stream));
  }

  @Override
  public final CallGroup callGroup() {
    return new GroupBuilder(issuer.groups());
  }

  @Override
  public final RoutingKernels newRouting(RoutingKernels.Terms terms) {
    return issuer.newRouting(terms);
  }

  @Override
  public final LocalOperations local() {
    return views.local(issuer.key().stream());
  }

  @Override
  public final Explanation explain(Collective collective, DataType type, long count) {
    return issuer.plans().explain(collective, type, count);
  }

  @Override
  public final void barrier() {
    run(CallKind.BARRIER, Call.NOTHING, Call.NOTHING, null, 0);
  }

  @Override
  public final void allReduce(Buffer in, Buffer out, ReduceOp op) {
    run(CallKind.ALL_REDUCE, in, out, op, 0);
  }

  @Override
  public final void reduce(Buffer in, @Nullable Buffer out, ReduceOp op, int root) {
    run(CallKind.REDUCE, in, out, op, root);
  }

  @Override
  public final void broadcast(Buffer data, int root) {
    run(CallKind.BROADCAST, data, data, null, root);
  }

  @Override
  public final void allGather(Buffer in, Buffer out) {
    run(CallKind.ALL_GATHER, in, out, null, 0);
  }

  @Override
  public final void allGatherV(Buffer in, Buffer out, long[] counts, long @Nullable [] offsets) {
    issuer.run(CallKind.ALL_GATHER_V, in, out, null, 0, counts, offsets, null, null);
  }

  @Override
  public final void reduceScatter(Buffer in, Buffer out, ReduceOp op) {
    run(CallKind.REDUCE_SCATTER, in, out, op, 0);
  }

  @Override
  public final void reduceScatterV(
      Buffer in, long[] counts, long @Nullable [] offsets, Buffer out, ReduceOp op) {
    issuer.run(CallKind.REDUCE_SCATTER_V, in, out, op, 0, counts, offsets, null, null);
  }

  @Override
  public final void gather(Buffer in, @Nullable Buffer out, int root) {
    run(CallKind.GATHER, in, out, null, root);
  }

  @Override
  public final void gatherV(
      Buffer in,
      @Nullable Buffer out,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      int root) {
    issuer.run(CallKind.GATHER_V, in, out, null, root, counts, offsets, null, null);
  }

  @Override
  public final void scatter(@Nullable Buffer in, Buffer out, int root) {
    run(CallKind.SCATTER, in, out, null, root);
  }

  @Override
  public final void scatterV(
      @Nullable Buffer in,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      Buffer out,
      int root) {
    issuer.run(CallKind.SCATTER_V, in, out, null, root, counts, offsets, null, null);
  }

  @Override
  public final void allToAll(Buffer in, Buffer out) {
    run(CallKind.ALL_TO_ALL, in, out, null, 0);
  }

  @Override
  public final void allToAllV(
      Buffer in,
      long[] sendCounts,
      long @Nullable [] sendOffsets,
      Buffer out,
      long[] receiveCounts,
      long @Nullable [] receiveOffsets) {
    issuer.run(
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
  public final void allToAllV(
      Buffer in,
      Buffer sendCounts,
      @Nullable Buffer sendOffsets,
      Buffer out,
      Buffer receiveCounts,
      @Nullable Buffer receiveOffsets) {
    issuer
        .countedAllToAll()
        .run(
            new CountedAllToAll.Side("the input", in, sendCounts, sendOffsets),
            new CountedAllToAll.Side("the output", out, receiveCounts, receiveOffsets));
  }

  @Override
  public final void scan(Buffer in, Buffer out, ReduceOp op) {
    run(CallKind.SCAN, in, out, op, 0);
  }

  @Override
  public final void exclusiveScan(Buffer in, Buffer out, ReduceOp op) {
    run(CallKind.EXCLUSIVE_SCAN, in, out, op, 0);
  }

  @Override
  public final void send(Buffer data, int destination, int tag) {
    messages.send(data, destination, tag, false);
  }

  @Override
  public final void sendSynchronously(Buffer data, int destination, int tag) {
    messages.send(data, destination, tag, true);
  }

  @Override
  public final Status receive(Buffer into, int source, int tag) {
    return messages.receive(into, source, tag);
  }

  @Override
  public final Status sendReceive(Buffer data, int destination, int source, int tag) {
    return messages.replace(data, destination, source, tag);
  }

  @Override
  public final Status probe(int source, int tag) {
    return messages.probe(source, tag);
  }

  @Override
  public final Optional<Status> tryProbe(int source, int tag) {
    return messages.tryProbe(source, tag);
  }

  @Override
  public final MatchedMessage matchedProbe(int source, int tag) {
    return messages.matchedProbe(source, tag);
  }

  @Override
  public final Optional<MatchedMessage> tryMatchedProbe(int source, int tag) {
    return messages.tryMatchedProbe(source, tag);
  }

  @Override
  public final Batch batch() {
    return messages.batch();
  }

  private void run(
      CallKind kind, @Nullable Buffer in, @Nullable Buffer out, @Nullable ReduceOp op, int root) {
    issuer.run(kind, in, out, op, root, null, null, null, null);
  }
}
