package io.jccl.runtime.collective.engine;

import io.jccl.DeviceStream;
import io.jccl.LocalOperations;
import io.jccl.Options;
import io.jccl.runtime.collective.plan.CallPlanTable;
import io.jccl.runtime.collective.plan.LruCache;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.local.CheckedOperations;
import io.jccl.runtime.p2p.MessageView;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A communicator's views, kept so that asking for one per call is cheap. */
public final class Views {
  public static final Options NO_OPTIONS = Options.builder().build();

  private final Engine engine;
  private final CallPlanTable plans;
  private final DeviceCalls devices;
  private final MessageView messages;
  private final LruCache<Key, BlockingView> recent = new LruCache<>(64);

  /** What sets a view apart. */
  record Key(Options options, @Nullable DeviceStream stream) {
    static final Key PLAIN = new Key(NO_OPTIONS, null);

    Key with(Options other) {
      return new Key(Objects.requireNonNull(other, "options"), stream);
    }

    Key on(DeviceStream other) {
      return new Key(options, Objects.requireNonNull(other, "stream"));
    }
  }

  /** Takes the plans and the messages of the view with no options and no stream. */
  public Views(Engine engine, CallPlanTable plans, DeviceCalls devices, MessageView messages) {
    this.engine = engine;
    this.plans = plans;
    this.devices = devices;
    this.messages = messages;
  }

  /** Returns the view with no options and no stream. */
  public BlockingView plain() {
    return get(Key.PLAIN);
  }

  /** Returns a new way into the engine, with no options and no stream. */
  public Issuer issuer() {
    return issuer(Key.PLAIN);
  }

  /** Returns views of the same communicator that choose from another schedule cache. */
  public Views over(ScheduleCache other) {
    return new Views(engine, plans.with(other, Key.PLAIN.options), devices, messages);
  }

  MessageView messages(Key key) {
    return messages.with(key.options, key.stream);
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
        plans.with(plans.schedules(), key.options),
        new DeviceIssuer(engine, devices, plans, key, this::issuer));
  }
}
