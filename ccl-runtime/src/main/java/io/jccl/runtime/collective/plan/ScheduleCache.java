package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.schedule.Blocks;
import io.jccl.algorithms.schedule.Schedule;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.settings.Settings;
import io.jccl.selector.CostModel;
import io.jccl.selector.SelectionKey;
import io.jccl.selector.Selector;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The selector's choices, and one rank's schedules of them. Communicators of the same ranks share
 * it. Safe for many threads; a hit takes no lock, and a race only makes an entry twice.
 */
public final class ScheduleCache {
  private final CostModel model;
  private final boolean warns;
  private final Consumer<Supplier<String>> log;
  private final Function<SelectionKey, Selector> selectors;
  private final LruCache<SelectionKey, Selection> selections = new LruCache<>(256);
  private final Set<String> warned = new HashSet<>();

  /** The choices for one {@link SelectionKey}, by size. */
  public final class Selection {
    private final SelectionKey key;
    private final Selector selector;
    private final @Nullable Choice[] bySize = new Choice[Selector.SIZE_RANGES];
    private final Map<Plan, Choice> byPlan = new HashMap<>();
    private final LruCache<Long, Double> estimates = new LruCache<>(64);

    private Selection(SelectionKey key) {
      this.key = key;
      this.selector = selector(key);
      for (String fallback : selector.fallbacks()) {
        if (warns && warned.add(fallback)) {
          System.getLogger("io.jccl").log(Level.WARNING, fallback);
        }
      }
    }

    public Choice choose(long bytes) {
      Choice choice = bySize[Selector.rangeOf(bytes)];
      return choice == null ? chooseAnew(bytes) : choice;
    }

    /** Returns the time that the model gives the chosen plan. */
    public double modelSeconds(long bytes) {
      return estimates.get(bytes, _ -> model.cost(choose(bytes).plan, key.widths(), bytes).total());
    }

    private synchronized Choice chooseAnew(long bytes) {
      Plan plan = selector.choose(bytes);
      log.accept(
          () -> "%s of %s bytes takes %s.".formatted(plan.collective(), bytes, plan.label()));
      Choice choice =
          byPlan.computeIfAbsent(plan, _ -> new Choice(plan, model.chunkLimit(plan, key.widths())));
      bySize[Selector.rangeOf(bytes)] = choice;
      return choice;
    }
  }

  /** A plan, with its schedules by root and aliasing. */
  public static final class Choice {
    /** Roots that are this far apart share a place, which bounds the memory. */
    private static final int ROOTS_KEPT = 32;

    private final Plan plan;
    private final long chunkLimit;
    private final @Nullable CompiledSchedule[] schedules;

    private Choice(Plan plan, long chunkLimit) {
      this.plan = plan;
      this.chunkLimit = chunkLimit;
      this.schedules =
          new CompiledSchedule[2 * (Blocks.isRooted(plan.collective()) ? ROOTS_KEPT : 1)];
    }

    public Plan plan() {
      return plan;
    }

    /** Returns the most elements of a block that one round moves. */
    public long chunkLimit() {
      return chunkLimit;
    }

    public Schedule schedule(Call call) {
      return compiled(call).schedule();
    }

    public CompiledSchedule compiled(Call call) {
      int index = 2 * (call.root() & (ROOTS_KEPT - 1)) + (call.isInPlace() ? 1 : 0);
      CompiledSchedule known = schedules[index];
      if (known == null || known.schedule().blocks().root() != call.root()) {
        known = CompiledSchedule.of(plan.schedule(call.rank(), call.root(), call.isInPlace()));
        schedules[index] = known;
      }
      return known;
    }

    @Override
    public String toString() {
      return plan.label();
    }
  }

  /** Makes a cache. Rank 0 warns and logs for all, since all choose alike. */
  public ScheduleCache(CostModel model, Settings settings, int rank) {
    this(model, rank == 0, settings::log, key -> new Selector(model, key));
  }

  private ScheduleCache(
      CostModel model,
      boolean warns,
      Consumer<Supplier<String>> log,
      Function<SelectionKey, Selector> selectors) {
    this.log = warns ? log : _ -> {};
    this.model = model;
    this.warns = warns;
    this.selectors = selectors;
  }

  /** Returns a cache with one plan, for calls of that plan's collective. */
  public static ScheduleCache of(Plan plan, CostModel model) {
    return new ScheduleCache(model, false, _ -> {}, key -> Selector.of(plan, model, key));
  }

  public CostModel model() {
    return model;
  }

  Selector selector(SelectionKey key) {
    return selectors.apply(key);
  }

  Selection selection(SelectionKey key) {
    return selections.get(key, Selection::new);
  }
}
