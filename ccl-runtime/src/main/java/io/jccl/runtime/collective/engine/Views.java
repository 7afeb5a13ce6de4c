package io.jccl.runtime.collective.engine;

import io.jccl.DeviceStream;
import io.jccl.LocalOperations;
import io.jccl.Options;
import io.jccl.runtime.collective.plan.CallPlanTable;
import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.local.CheckedOperations;
import io.jccl.runtime.p2p.MessageView;
import io.jccl.runtime.p2p.P2pEngine;
import io.jccl.runtime.p2p.PayloadFactory;
import io.jccl.runtime.settings.Settings;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A communicator's views, kept so that asking for one per call is cheap. */
public final class Views {
  private final Engine engine;
  private final ScheduleCache schedules;
  private final Settings settings;
  private final DeviceCalls devices;
  private final P2pEngine p2p;
  private final PayloadFactory payloads;
  private final LruCache<Key, BlockingView> recent = new LruCache<>(64);

  /** What sets a view apart. */
  record Key(Options options, @Nullable DeviceStream stream) {
    static final Key PLAIN = new Key(Options.builder().build(), null);

    Key with(Options other) {
      return new Key(Objects.requireNonNull(other, "options"), stream);
    }

    Key on(DeviceStream other) {
      return new Key(options, Objects.requireNonNull(other, "stream"));
    }
  }

  public Views(
      Engine engine,
      ScheduleCache schedules,
      Settings settings,
      DeviceCalls devices,
      P2pEngine p2p,
      PayloadFactory payloads) {
    this.p2p = p2p;
    this.payloads = payloads;
    this.engine = engine;
    this.schedules = schedules;
    this.settings = settings;
    this.devices = devices;
  }

  /** Returns the view with no options and no stream. */
  public BlockingView plain() {
    return get(Key.PLAIN);
  }

  /** Returns a new way into the engine, with no options and no stream. */
  public Issuer issuer() {
    return issuer(Key.PLAIN);
  }

  /** Returns views of the same communicator that choose from another catalog. */
  public Views over(ScheduleCache other) {
    return new Views(engine, other, settings, devices, p2p, payloads);
  }

  MessageView messages(Key key) {
    Optional<Duration> given = key.options.timeout();
    Timeout timeout =
        given.filter(Duration::isZero).isPresent()
            ? Timeout.NONE
            : Timeout.of(given.orElse(settings.callTimeout()));
    return new MessageView(p2p, payloads, settings.size(), timeout, key.stream);
  }

  LocalOperations local(@Nullable DeviceStream stream) {
    return new CheckedOperations(
        () -> devices.accelerator().ordinal(),
        () -> devices.accelerator().localKernels(stream),
        stream != null);
  }

  BlockingView get(Key key) {
    return recent.get(key, _ -> new BlockingView(issuer(key), this));
  }

  private Issuer issuer(Key key) {
    return new Issuer(
        key,
        engine,
        new CallPlanTable(schedules, settings, key.options),
        new DeviceIssuer(engine, devices, settings, key, this::issuer));
  }
}
