package io.jccl.runtime.collective.plan;

import io.jccl.algorithms.plan.Plan;
import io.jccl.runtime.settings.Settings;
import io.jccl.selector.CostModel;
import io.jccl.selector.SelectionKey;
import io.jccl.selector.Selector;
import java.lang.System.Logger.Level;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A communicator's menus, which all its views share. Safe for many threads. */
public final class ScheduleCache {
  private final CostModel model;
  private final boolean warns;
  private final Consumer<Supplier<String>> log;
  private final Function<SelectionKey, Selector> selectors;
  private final LruCache<SelectionKey, Menu> menus = new LruCache<>(256);
  private final Set<String> warned = new HashSet<>();

  /** Makes a catalog. Rank 0 warns and logs for all, since all choose alike. */
  public ScheduleCache(CostModel model, Settings settings) {
    this(model, settings.rank() == 0, settings::log, key -> new Selector(model, key));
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

  /** Returns a catalog with one plan, for calls of that plan's collective. */
  public static ScheduleCache of(Plan plan, CostModel model) {
    return new ScheduleCache(model, false, _ -> {}, key -> Selector.of(plan, model, key));
  }

  boolean isForDevices() {
    return model.isOnDevice();
  }

  Selector selector(SelectionKey key) {
    return selectors.apply(key);
  }

  Menu menu(SelectionKey key) {
    return menus.get(key, this::newMenu);
  }

  private Menu newMenu(SelectionKey key) {
    Selector selector = selector(key);
    for (String fallback : selector.fallbacks()) {
      if (warns && warned.add(fallback)) {
        System.getLogger("io.jccl").log(Level.WARNING, fallback);
      }
    }
    return new Menu(selector, plan -> model.chunkLimit(plan, key.widths()), log);
  }
}
