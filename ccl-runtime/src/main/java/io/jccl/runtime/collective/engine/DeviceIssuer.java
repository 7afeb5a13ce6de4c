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
import io.jccl.spi.DeviceBuffer;
import io.jccl.spi.HostBuffer;
import java.util.function.Consumer;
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
    Ready prepared = side.ifReady().orElseGet(() -> setUp(kind));
    boolean awaited;
    Request request;
    Call call = engine.beginAsync();
    try {
      CallPlan plan;
      DeviceOperation operation;
      try {
        arguments.accept(call);
        requireOn(prepared.gpu(), in, call.in(), "the input");
        requireOn(prepared.gpu(), out, call.out(), "the output");
        if (call.isCustom()) {
          throw new IllegalArgumentException("that operator is for host buffers");
        }
        plan = plans().find(call);
        operation = prepared.executor().prepare(call, plan, stream, blocking);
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

  private static void requireOn(int gpu, @Nullable Buffer given, HostBuffer used, String name) {
    if (given != null && !used.equals(Call.NOTHING)) {
      var _ = DeviceBuffer.require(given, gpu, name);
    }
  }
}
