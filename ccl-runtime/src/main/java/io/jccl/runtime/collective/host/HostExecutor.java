package io.jccl.runtime.collective.host;

import io.jccl.runtime.call.Call;
import io.jccl.runtime.collective.plan.CallPlan;
import io.jccl.runtime.collective.plan.Choice;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.shm.SharedBuffers;
import io.jccl.spi.LinkBrokenException;

/** Runs calls on host memory, for one thread at a time. It owns the links. */
public final class HostExecutor implements AutoCloseable {
  private final Links links;
  private final Scratch scratch = new Scratch();
  private final Choice.Compiler compiler;

  public HostExecutor(Links links, SharedBuffers buffers, IdleStrategy idleStrategy) {
    this.links = links;
    this.compiler =
        (schedule, chunkLimit) ->
            new Program(schedule, chunkLimit, new Workspace(scratch, buffers), links, idleStrategy);
  }

  /** Runs a call to its end. After an exception, no call can be run any more. */
  public void run(Call call, CallPlan plan, long fingerprint) {
    plan.menu().runner(call, compiler).run(call, plan.precision(), fingerprint);
  }

  /** Makes sure that no peer goes on using the buffers of a call that has failed. */
  public void abandon() {
    if (links.node() != null) {
      links.node().revokeLoans();
    }
  }

  /** Does the chores of an idle rank. */
  public void tidy() {
    if (links.node() != null) {
      links.node().tidy();
    }
    try {
      links.progress();
    } catch (LinkBrokenException _) {
      // The peer may have left in good order. The next call that needs it will tell.
    }
  }

  @Override
  public void close() {
    try (links) {
      scratch.close();
    }
  }
}
