package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.spi.HostBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A view's last blocking call of one kind. Loops make the same call again and again, and then only
 * its buffers need checking. It keeps no buffer, since that would keep a user's array alive.
 */
final class LastCallCache {
  private final Call call;
  private @Nullable CallPlan plan;
  private @Nullable ReduceOp op;
  private @Nullable DataType inType;
  private @Nullable DataType outType;
  private long inCount;
  private long outCount;
  private boolean oneBuffer;

  LastCallCache(Call call) {
    this.call = call;
  }

  Call call() {
    return call;
  }

  /**
   * Gives the call new buffers and returns its plan, if the checks are sure to come out as they
   * did. Otherwise it returns null, and the call has to be filled in anew.
   */
  @SuppressWarnings("ReferenceEquality") // What is merely equal gets the full checks.
  @Nullable CallPlan follow(
      @Nullable Buffer input, @Nullable Buffer output, @Nullable ReduceOp nextOp, int root) {
    if (input instanceof HostBuffer in
        && output instanceof HostBuffer out
        && plan != null
        && nextOp == op
        && root == call.root()
        && matches(in, inType, inCount)
        && (oneBuffer ? out == in : matches(out, outType, outCount) && !in.overlaps(out))
        && !out.isReadOnly()) {
      call.resume(in, out);
      return plan;
    }
    plan = null;
    return null;
  }

  /** Notes that the call has passed its checks, unless they rest on more than is compared here. */
  @SuppressWarnings("ReferenceEquality")
  void set(
      CallPlan found, @Nullable Buffer input, @Nullable Buffer output, @Nullable ReduceOp given) {
    HostBuffer in = call.in();
    HostBuffer out = call.out();
    oneBuffer = in == out;
    if (call.kind().counts() == CallKind.Counts.EQUAL
        && in == input
        && out == output
        && (oneBuffer || !call.isInPlace())) {
      plan = found;
      op = given;
      inType = in.type();
      outType = out.type();
      inCount = in.count();
      outCount = out.count();
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean matches(HostBuffer buffer, @Nullable DataType type, long count) {
    return buffer.type() == type
        && buffer.count() == count
        && buffer.isAlive()
        && (!buffer.isConfined() || buffer.segment().isAccessibleBy(Thread.currentThread()));
  }
}
