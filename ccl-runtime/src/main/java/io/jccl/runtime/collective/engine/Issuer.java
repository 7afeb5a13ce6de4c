package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.ReduceOp;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.CallPlanTable;
import io.jccl.runtime.control.RankMap;
import io.jccl.spi.CollectiveCheck;
import io.jccl.spi.RoutingKernels;
import org.jspecify.annotations.Nullable;

/**
 * The one way into the engine, for all calls of one view. Arguments that a call does not have are
 * null or 0. A V form with one buffer of blocks has its arrays in the first pair.
 */
public final class Issuer {
  private final Views.Key key;
  private final Engine engine;
  private final CallPlanTable plans;
  private final DeviceIssuer devices;
  private final @Nullable LastCallCache[] lastCalls = new LastCallCache[CallKind.values().length];

  Issuer(Views.Key key, Engine engine, CallPlanTable plans, DeviceIssuer devices) {
    this.key = key;
    this.engine = engine;
    this.plans = plans;
    this.devices = devices;
  }

  /** Makes an allGather that the library needs for itself, under a kind that names its purpose. */
  public void allGather(CallKind kind, Buffer in, Buffer out) {
    run(kind, in, out, null, 0, null, null, null, null);
  }

  /** Returns a way for the ranks to set something up together, through such calls. */
  public CollectiveCheck check(CallKind kind) {
    RankMap ranks = engine.supervisor().ranks();
    return new CollectiveCheck(
        own -> CollectiveCheck.allGather((in, out) -> allGather(kind, in, out), ranks.size(), own),
        ranks::nameOf);
  }

  /**
   * Gives a call of the library's that has a bad argument its place in the order, and returns what
   * to throw.
   */
  public IllegalArgumentException refuse(CallKind kind, String reason) {
    Call call = lastCall(kind).call();
    engine.beginBlocking();
    try {
      return engine.refuse(call, kind, new IllegalArgumentException(reason));
    } finally {
      engine.endBlocking();
    }
  }

  GroupIssuer groups() {
    return new GroupIssuer(engine, this, devices);
  }

  CountedAllToAll countedAllToAll() {
    return new CountedAllToAll(engine, this, devices);
  }

  RoutingKernels newRouting(RoutingKernels.Terms terms) {
    return devices.newRouting(terms, this);
  }

  Views.Key key() {
    return key;
  }

  /** Returns the plans of device calls if the view has a stream, and else of host calls. */
  CallPlanTable plans() {
    return key.stream() == null ? plans : devices.plans();
  }

  /** Makes a blocking call. */
  void run(
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    if (devices.takes(in, out)) {
      var _ =
          onDevice(kind, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets, true);
      return;
    }
    LastCallCache last = lastCall(kind);
    Call call = last.call();
    engine.beginBlocking();
    try {
      CallPlan plan = last.follow(in, out, op, root);
      if (plan == null) {
        plan =
            accept(call, kind, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets);
        last.set(plan, in, out, op);
      }
      engine.run(call, plan);
    } finally {
      call.end();
      engine.endBlocking();
    }
  }

  /** Starts an asynchronous call. */
  Request start(
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    if (devices.takes(in, out)) {
      return onDevice(
          kind, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets, false);
    }
    Call call = engine.beginAsync();
    try {
      return engine.submit(
          call,
          accept(call, kind, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets));
    } finally {
      engine.endAsync();
    }
  }

  /** Threads that race to make one do no harm, since only one of them gets its turn at a time. */
  private LastCallCache lastCall(CallKind kind) {
    LastCallCache known = lastCalls[kind.ordinal()];
    if (known == null) {
      known = new LastCallCache(engine.newBlockingCall());
      lastCalls[kind.ordinal()] = known;
    }
    return known;
  }

  private Request onDevice(
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets,
      boolean blocking) {
    Buffer input = DeviceIssuer.extentOf(in);
    Buffer output = DeviceIssuer.extentOf(out);
    return devices.issue(
        kind,
        in,
        out,
        call ->
            fill(
                call,
                kind,
                input,
                output,
                op,
                root,
                counts,
                offsets,
                receiveCounts,
                receiveOffsets),
        blocking);
  }

  private CallPlan accept(
      Call call,
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    try {
      fill(call, kind, in, out, op, root, counts, offsets, receiveCounts, receiveOffsets);
      return plans.find(call);
    } catch (IllegalArgumentException e) {
      throw engine.refuse(call, kind, e);
    }
  }

  static void fill(
      Call call,
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      @Nullable ReduceOp op,
      int root,
      long @Nullable [] counts,
      long @Nullable [] offsets,
      long @Nullable [] receiveCounts,
      long @Nullable [] receiveOffsets) {
    call.begin(kind, in, out, op, root);
    if (kind.counts() == CallKind.Counts.EQUAL) {
      call.withEqualBlocks();
    } else if (kind == CallKind.ALL_TO_ALL_V) {
      call.withBlocks(counts, offsets, receiveCounts, receiveOffsets);
    } else {
      call.withBlocks(counts, offsets);
    }
  }
}
