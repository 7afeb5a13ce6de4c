package io.jccl.runtime;

import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.engine.DeviceCalls;
import io.jccl.runtime.collective.engine.Issuer;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.device.GpuChoice;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.setup.DeviceSetup;
import io.jccl.runtime.setup.Exchange;
import io.jccl.runtime.setup.Wiring;
import io.jccl.selector.CostModel;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One rank's GPU and its executor, each opened when it is first needed. */
final class DeviceResources implements DeviceCalls {
  private final Wiring wiring;
  private final Settings settings;
  private final GpuChoice choice;
  private final Journal journal;
  private final Accelerator.Host host;
  private @Nullable Accelerator accelerator;
  private volatile @Nullable Means means;
  private boolean closed;

  DeviceResources(Wiring wiring, GpuChoice choice, Journal journal, Accelerator.Host host) {
    this.wiring = wiring;
    this.settings = wiring.settings();
    this.choice = choice;
    this.journal = journal;
    this.host = host;
  }

  @Override
  public synchronized Accelerator accelerator() {
    if (closed) {
      throw new IllegalStateException("The communicator is closed.");
    }
    if (accelerator == null) {
      accelerator = choice.open();
    }
    return accelerator;
  }

  @Override
  public Means ready(Supplier<Issuer> onHost) {
    Means known = means;
    if (known == null) {
      Exchange exchange = onHost.get().exchange(CallKind.DEVICE_SETUP, wiring);
      DeviceSetup.Ready ready =
          new DeviceSetup(wiring, exchange, this::accelerator, choice, host).run();
      var model =
          new CostModel(ready.topology(), settings.profile(), settings.bufferBytes(), ready.mode());
      journal.follow(ready.executor().launches());
      known =
          new Means(accelerator().ordinal(), ready.executor(), new ScheduleCache(model, settings));
      means = known;
    }
    return known;
  }

  @Override
  public Optional<Means> ifReady() {
    return Optional.ofNullable(means);
  }

  /** Is called on every tick of the supervisor. */
  void supervise() {
    ifReady().ifPresent(ready -> ready.executor().supervise());
  }

  /** Precedes the close, while the supervisor still watches. */
  void finish() {
    ifReady().ifPresent(ready -> ready.executor().finish());
  }

  synchronized void close() {
    closed = true;
    ifReady().ifPresent(ready -> ready.executor().close());
    if (accelerator != null) {
      accelerator.close();
    }
  }
}
