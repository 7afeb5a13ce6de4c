package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.ReduceOp;
import io.jccl.runtime.call.CallKind;
import org.jspecify.annotations.Nullable;

/** The unchecked arguments of a call in a group. Those that it does not have are null or 0. */
@SuppressWarnings("ArrayRecordComponent") // They are copies, and are never compared.
record Arguments(
    CallKind kind,
    @Nullable Buffer in,
    @Nullable Buffer out,
    @Nullable ReduceOp op,
    int root,
    long @Nullable [] counts,
    long @Nullable [] receiveCounts) {
  Arguments(
      CallKind kind, @Nullable Buffer in, @Nullable Buffer out, @Nullable ReduceOp op, int root) {
    this(kind, in, out, op, root, null, null);
  }

  void runOn(Issuer issuer) {
    issuer.run(kind, in, out, op, root, counts, null, receiveCounts, null);
  }
}
