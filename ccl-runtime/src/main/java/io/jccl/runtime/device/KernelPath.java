package io.jccl.runtime.device;

import io.jccl.Buffer;
import io.jccl.DeviceStream;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.DeviceOperation;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.RoutingKernels;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What only an executor of the mode kernel can do. Its calls are blocking ones, and are prepared as
 * by {@link DeviceExecutor#prepare}.
 */
public interface KernelPath {
  /** The most calls that one launch takes. */
  int MOST_CALLS = 32;

  /** A call of a group. */
  record Member(Call call, CallPlan plan) {}

  /** One side of an allToAllV, as extents. */
  record Blocks(HostBuffer data, HostBuffer counts, @Nullable HostBuffer offsets) {}

  /** A view's way into the order of calls, for a helper whose kernels follow no schedule. */
  interface Calls {
    /** Makes a call, whose ranks compare the type of a buffer and two numbers. */
    void issue(
        CallKind kind,
        Buffer typed,
        long count,
        long hash,
        Function<CallPlan, DeviceOperation> operation);

    void allGather(CallKind kind, Buffer in, Buffer out);

    IllegalArgumentException refuse(String call, IllegalArgumentException reason);
  }

  /** Prepares calls whose plans have the same {@code precision().narrow()}. */
  DeviceOperation prepareGroup(List<Member> members, @Nullable DeviceStream stream);

  DeviceOperation prepareAllToAllV(
      Blocks in, Blocks out, CallPlan plan, @Nullable DeviceStream stream);

  RoutingKernels newRouting(RoutingKernels.Terms terms, DeviceStream stream, Calls calls);

  MessageKernels messages();
}
