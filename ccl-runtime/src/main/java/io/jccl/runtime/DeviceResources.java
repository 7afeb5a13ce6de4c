package io.jccl.runtime;

import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.engine.DeviceCalls;
import io.jccl.runtime.collective.engine.Issuer;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.KernelPath;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.runtime.settings.Settings;
import io.jccl.selector.CostModel;
import io.jccl.spi.CollectiveCheck;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One rank's GPU and its executor, each opened when it is first needed. */
final class DeviceResources implements DeviceCalls {
  private final Context context;
  private final long id;
  private final Group group;
  private final Journal journal;
  private final Accelerator.Host host;
  private @Nullable Accelerator accelerator;
  private volatile @Nullable Ready prepared;
  private boolean closed;

  DeviceResources(Context context, long id, Group group, Journal journal, Accelerator.Host host) {
    this.context = context;
    this.id = id;
    this.group = group;
    this.journal = journal;
    this.host = host;
  }

  @Override
  public synchronized Accelerator accelerator() {
    if (closed) {
      throw new IllegalStateException("The communicator is closed.");
    }
    if (accelerator == null) {
      accelerator = context.gpuChoice().open();
    }
    return accelerator;
  }

  @Override
  public Ready ready(Supplier<Issuer> onHost) {
    Ready known = prepared;
    if (known == null) {
      Settings settings = context.settings();
      CollectiveCheck check = onHost.get().check(CallKind.DEVICE_SETUP);
      DeviceSetup.Ready ready =
          new DeviceSetup(context, id, group, check, this::accelerator, host).run();
      var model =
          new CostModel(ready.topology(), settings.profile(), settings.bufferBytes(), ready.mode());
      journal.follow(ready.executor().launches());
      known =
          new Ready(
              accelerator().ordinal(),
              ready.executor(),
              new ScheduleCache(model, settings, group.ranks().rank()));
      prepared = known;
    }
    return known;
  }

  @Override
  public Optional<Ready> ifReady() {
    return Optional.ofNullable(prepared);
  }

  Optional<MessageKernels> messageKernels() {
    return ifReady().flatMap(ready -> ready.executor().kernelPath()).map(KernelPath::messages);
  }

  /** Is called on every tick of the supervisor. */
  void supervise() {
    Ready ready = prepared;
    if (ready != null) {
      ready.executor().supervise();
    }
  }

  /** Precedes the close, while the supervisor still watches. */
  void finish() {
    Ready ready = prepared;
    if (ready != null) {
      ready.executor().finish();
    }
  }

  synchronized void close() {
    closed = true;
    if (prepared != null) {
      prepared.executor().close();
    }
    if (accelerator != null) {
      accelerator.close();
    }
  }
}
