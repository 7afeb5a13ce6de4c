package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.Options;
import io.jccl.Request;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.engine.DeviceCalls.Ready;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.CallPlanTable;
import io.jccl.runtime.device.KernelPath;
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.RoutingKernels;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The way into the engine for a view's device calls, all of which join the request queue. */
final class DeviceIssuer {
  private final Engine engine;
  private final DeviceCalls side;
  private final CallPlanTable hostPlans;
  private final Supplier<Issuer> onHost;
  private final Options options;
  private final @Nullable DeviceStream stream;
  private volatile @Nullable CallPlanTable plans;

  DeviceIssuer(
      Engine engine,
      DeviceCalls side,
      CallPlanTable hostPlans,
      Views.Key key,
      Supplier<Issuer> onHost) {
    this.onHost = onHost;
    this.engine = engine;
    this.side = side;
    this.hostPlans = hostPlans;
    this.options = key.options();
    this.stream = key.stream();
  }

  /** Returns what a {@link Call} checks in place of a buffer. */
  static @Nullable Buffer extentOf(@Nullable Buffer buffer) {
    return buffer instanceof DeviceBuffer device ? device.extent() : buffer;
  }

  boolean takes(@Nullable Buffer in, @Nullable Buffer out) {
    return stream != null || in instanceof DeviceBuffer || out instanceof DeviceBuffer;
  }

  CallPlanTable plans() {
    CallPlanTable known = plans;
    if (known == null) {
      Ready prepared =
          side.ifReady()
              .orElseThrow(
                  () ->
                      new IllegalStateException(
                          "The ranks learn of each other's GPUs in their first device call. Make"
                              + " one first, such as on(stream).barrier()."));
      known = hostPlans.with(prepared.schedules(), options);
      plans = known;
    }
    return known;
  }

  /**
   * Issues a call and, if it is a blocking one, waits until its stream has the result in order.
   *
   * @param arguments fills a call with the {@link #extentOf extents} of the buffers
   */
  Request issue(
      CallKind kind,
      @Nullable Buffer in,
      @Nullable Buffer out,
      Consumer<Call> arguments,
      boolean blocking) {
    return issue(
        kind,
        call -> {
          arguments.accept(call);
          return accept(call, in, out);
        },
        (call, plan) -> ready(kind).executor().prepare(call, plan, stream, blocking),
        blocking);
  }

  /** Does {@link KernelPath.Calls#issue}. */
  void issueUnscheduled(
      CallKind kind,
      Buffer typed,
      long count,
      long hash,
      Function<CallPlan, DeviceOperation> operation) {
    var _ =
        issue(
            kind,
            call -> {
              call.begin(kind, extentOf(typed), extentOf(typed), null, 0);
              call.withSignature(count, hash);
              return accept(call, typed, typed);
            },
            (_, plan) -> operation.apply(plan),
            true);
  }

  /** Sets the GPUs up if need be, and returns what their mode has beyond single calls. */
  Optional<KernelPath> kernelPath(CallKind kind) {
    return ready(kind).executor().kernelPath();
  }

  /** Makes the checks that are particular to a device, and returns a filled call's plan. */
  CallPlan accept(Call call, @Nullable Buffer in, @Nullable Buffer out) {
    requireOnGpu(in, call.in(), "the input");
    requireOnGpu(out, call.out(), "the output");
    if (call.isCustom()) {
      throw new IllegalArgumentException("that operator is for host buffers");
    }
    return plans().find(call);
  }

  /** Returns the extent of a buffer that is live, and on this rank's GPU. */
  HostBuffer require(Buffer buffer, String name) {
    return DeviceBuffer.require(buffer, side.ifReady().orElseThrow().gpu(), name).extent();
  }

  /** Copies to the host, after the work so far on the stream. */
  void download(Buffer from, Buffer to) {
    if (stream != null && side.accelerator().isCapturing(stream)) {
      throw new IllegalArgumentException(
          "the stream is being captured, and only the CUDA mode kernel can be");
    }
    (stream == null ? side.accelerator().wrapStream(0) : stream).copy(from, to);
  }

  RoutingKernels newRouting(RoutingKernels.Terms terms, Issuer issuer) {
    KernelPath path =
        kernelPath(CallKind.ROUTE)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "a routing on the GPU needs the CUDA mode kernel. Set JCCL_CUDA_MODE=kernel,"
                            + " or route from an array."));
    return path.newRouting(terms, Objects.requireNonNull(stream), new HelperCalls(issuer));
  }

  private Request issue(
      CallKind kind,
      Function<Call, CallPlan> arguments,
      BiFunction<Call, CallPlan, DeviceOperation> preparation,
      boolean blocking) {
    var _ = ready(kind);
    boolean awaited;
    Request request;
    Call call = engine.beginAsync();
    try {
      CallPlan plan;
      DeviceOperation operation;
      try {
        plan = arguments.apply(call);
        operation = preparation.apply(call, plan);
      } catch (IllegalArgumentException e) {
        throw engine.refuse(call, kind, e);
      } catch (JcclException e) {
        throw engine.giveUp(kind, engine.nextCall(), e);
      }
      awaited = blocking && (stream == null || !operation.isOrderedByLaunch());
      request = engine.submit(call, plan, operation, awaited);
    } finally {
      engine.endAsync();
    }
    if (awaited) {
      request.await();
    }
    return request;
  }

  private Ready ready(CallKind kind) {
    return side.ifReady().orElseGet(() -> setUp(kind));
  }

  private Ready setUp(CallKind kind) {
    if (stream != null && side.accelerator().isCapturing(stream)) {
      throw onHost
          .get()
          .refuse(
              kind,
              "the stream is being captured, and a communicator's first device call cannot be. Make"
                  + " one before, such as on(stream).barrier()");
    }
    return side.ready(onHost);
  }

  private void requireOnGpu(@Nullable Buffer given, HostBuffer used, String name) {
    if (given != null && !used.equals(Call.NOTHING)) {
      var _ = require(given, name);
    }
  }

  private final class HelperCalls implements KernelPath.Calls {
    private final Issuer issuer;

    HelperCalls(Issuer issuer) {
      this.issuer = issuer;
    }

    @Override
    public void issue(
        CallKind kind,
        Buffer typed,
        long count,
        long hash,
        Function<CallPlan, DeviceOperation> operation) {
      issueUnscheduled(kind, typed, count, hash, operation);
    }

    @Override
    public void allGather(CallKind kind, Buffer in, Buffer out) {
      issuer.allGather(kind, in, out);
    }

    @Override
    public IllegalArgumentException refuse(String call, IllegalArgumentException reason) {
      return engine.refuseInTurn(call, reason);
    }
  }
}
