package io.jccl.runtime.collective.plan;

import io.jccl.Collective;
import io.jccl.DataType;
import io.jccl.Determinism;
import io.jccl.Explanation;
import io.jccl.Options;
import io.jccl.ReduceOp;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.kernel.LocationCombiner;
import io.jccl.runtime.settings.Settings;
import io.jccl.selector.AlgorithmOverride;
import io.jccl.selector.Overrides;
import io.jccl.selector.SelectionKey;
import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.LocationOp;
import io.jccl.spi.Packing;
import io.jccl.spi.RecordType;
import io.jccl.spi.UserOp;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The plans under one set of options, in a table that a call indexes without a look-up. */
public final class CallPlanTable {
  private static final int TYPES = BuiltInType.values().length;
  private static final int OPS = BuiltInOp.values().length;

  private final ScheduleCache schedules;
  private final Settings settings;
  private final int size;
  private final Options options;
  private final Overrides overrides;
  private final @Nullable CallPlan[] table = new CallPlan[CallKind.values().length * TYPES * OPS];
  private final LruCache<Key, CallPlan> custom = new LruCache<>(64);

  private record Key(CallKind kind, DataType type, ReduceOp op) {}

  /**
   * Makes an empty table.
   *
   * @throws IllegalArgumentException if the options name no valid algorithm
   */
  public CallPlanTable(ScheduleCache schedules, Settings settings, int size, Options options) {
    this.size = size;
    this.schedules = schedules;
    this.settings = settings;
    this.options = options;
    this.overrides =
        options
            .algorithm()
            .map(value -> Overrides.parseOption(value, "The option algorithm"))
            .orElse(Overrides.NONE);
  }

  public ScheduleCache schedules() {
    return schedules;
  }

  /** Returns the table for other options, or another cache. */
  @SuppressWarnings("ReferenceEquality")
  public CallPlanTable with(ScheduleCache cache, Options others) {
    return cache == schedules && others == options
        ? this
        : new CallPlanTable(cache, settings, size, others);
  }

  /** Returns a call's plan. Threads that race here only make it twice. */
  public CallPlan find(Call call) {
    if (call.isCustom()) {
      return custom.get(new Key(call.kind(), call.type(), call.op()), this::create);
    }
    int index =
        (call.kind().ordinal() * TYPES + call.lane().ordinal()) * OPS
            + ((BuiltInOp) call.op()).ordinal();
    CallPlan plan = table[index];
    if (plan == null) {
      plan = create(new Key(call.kind(), call.lane(), call.op()));
      table[index] = plan;
    }
    return plan;
  }

  /** Does {@link io.jccl.Collectives#explain}, on any thread. */
  public Explanation explain(Collective collective, DataType type, long count) {
    int bytes = Packing.of(type).bytes();
    if (count < 0 || count > Long.MAX_VALUE / Math.max(bytes, Long.BYTES)) {
      throw new IllegalArgumentException("No buffer has " + count + " elements.");
    }
    CallKind kind = CallKind.of(collective);
    SelectionKey key = keyOf(kind, precision(new Key(kind, type, BuiltInOp.SUM)));
    return schedules.selector(key).explain(kind == CallKind.BARRIER ? 0 : count * bytes);
  }

  private CallPlan create(Key key) {
    Precision precision = precision(key);
    SelectionKey selection = keyOf(key.kind, precision);
    Packing packing = Packing.of(key.type);
    String rest = selection.override() + " " + selection.strict() + packing + precision;
    long shape = Signature.shape(key.kind, packing, key.op, rest);
    shape |= schedules.model().isOnDevice() ? Signature.ON_DEVICE : 0;
    Duration timeout = options.timeout().orElse(settings.callTimeout());
    return new CallPlan(
        shape, Settings.limit(timeout).toNanos(), precision, schedules.selection(selection));
  }

  private Precision precision(Key key) {
    Packing packing = Packing.of(key.type);
    if (!key.kind.reduces()) {
      return Precision.ofMoving(packing);
    }
    return switch (key.op) {
      case BuiltInOp op when !packing.isUniform() ->
          Precision.ofMixed((RecordType) key.type, op, options, size);
      case BuiltInOp op -> Precision.ofReducing(packing, op, options, size);
      case UserOp op -> Precision.ofCustom(packing, op, options);
      case LocationOp op ->
          Precision.ofCustom(packing, LocationCombiner.of(op, (RecordType) key.type), options);
    };
  }

  private SelectionKey keyOf(CallKind kind, Precision precision) {
    Collective collective = kind.collective();
    AlgorithmOverride override =
        overrides
            .overrideFor(collective)
            .or(() -> settings.overrides().overrideFor(collective))
            .orElse(AlgorithmOverride.NONE);
    boolean strict = options.determinism().orElse(settings.determinism()) == Determinism.STRICT;
    boolean ordered = precision.custom() != null && !precision.custom().commutative();
    return new SelectionKey(
        collective,
        precision.widths(),
        override,
        (strict || ordered) && kind.reduces(),
        kind.counts() == CallKind.Counts.PRIVATE);
  }
}
