package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.plan.Plan;
import io.jccl.runtime.call.Call;
import io.jccl.selector.Selector;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The selector's choices for one demand, by size. Only the driver uses it or, for device calls,
 * only the issuer.
 */
public final class Menu {
  private final Selector selector;
  private final Consumer<Supplier<String>> log;
  private final ToLongFunction<Plan> chunkLimits;
  private final @Nullable Choice[] bySize = new Choice[Selector.SIZE_RANGES];
  private final Map<Plan, Choice> byPlan = new HashMap<>();
  private Choice.@Nullable Runner lastRunner;
  private long lastBytes;
  private int lastRoot;
  private boolean lastInPlace;

  Menu(Selector selector, ToLongFunction<Plan> chunkLimits, Consumer<Supplier<String>> log) {
    this.log = log;
    this.selector = selector;
    this.chunkLimits = chunkLimits;
  }

  public Choice choose(long bytes) {
    Choice choice = bySize[Selector.rangeOf(bytes)];
    return choice == null ? chooseAnew(bytes) : choice;
  }

  /**
   * Returns a call's runner. The last is kept at hand, as each look-up waits for the one before.
   */
  public Choice.Runner runner(Call call, Choice.Compiler compiler) {
    Choice.Runner runner = lastRunner;
    if (runner == null
        || call.bytes() != lastBytes
        || call.root() != lastRoot
        || call.isInPlace() != lastInPlace) {
      runner = choose(call.bytes()).runner(call, compiler);
      lastRunner = runner;
      lastBytes = call.bytes();
      lastRoot = call.root();
      lastInPlace = call.isInPlace();
    }
    return runner;
  }

  private Choice chooseAnew(long bytes) {
    Plan plan = selector.choose(bytes);
    log.accept(() -> "%s of %s bytes takes %s.".formatted(plan.collective(), bytes, plan.label()));
    Choice choice =
        byPlan.computeIfAbsent(plan, _ -> new Choice(plan, chunkLimits.applyAsLong(plan)));
    bySize[Selector.rangeOf(bytes)] = choice;
    return choice;
  }
}
