package io.jccl.runtime.collective.plan;

import java.util.LinkedHashMap;
import java.util.function.Function;

/** A cache that forgets what has gone unused the longest. Safe for many threads. */
public final class LruCache<K, V> {
  private final int capacity;
  private final LinkedHashMap<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);

  public LruCache(int capacity) {
    this.capacity = capacity;
  }

  /** Returns a key's value, which is made under this cache's lock if need be. */
  public synchronized V get(K key, Function<K, V> maker) {
    V value = entries.computeIfAbsent(key, maker);
    if (entries.size() > capacity) {
      entries.pollFirstEntry();
    }
    return value;
  }
}
