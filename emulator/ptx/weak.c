// Weak memory, for one block. Stores wait in a buffer, and leave it in random order, a word of 8
// bytes at a time. Weak loads keep what they find in a cache until an acquire. No value can show
// that a load was overtaken by a later store of its thread, so loads leave marks for that.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine.h"

enum { WORD = 8, BUFFER_BITS = 11, CACHE_BITS = 14, GPU_BITS = 5, SWEEPS_PER_PAUSE = 32 };

static const uint64_t UNRELEASED = UINT64_MAX >> GPU_BITS;

// Who made an access. A release covers those of its thread, and those from before a barrier.
typedef struct {
  unsigned thread, barriers_passed;
} Origin;

typedef struct {
  uint64_t *word;  // Null if the entry is free.
  uint64_t value, mask;
  Origin origin;
  unsigned position;  // In `pending`.
  bool is_strong;
} Store;

typedef struct {
  const uint64_t *word;
  uint64_t value, tick;
} CachedWord;

typedef struct {
  ReadMark *mark;
  Origin origin;
} Read;

struct WeakMemory {
  Store stores[1 << BUFFER_BITS];
  Store *pending[1 << BUFFER_BITS];
  unsigned pending_count, strong_count;
  CachedWord cache[1 << CACHE_BITS];
  uint64_t tick;
  Read *reads;
  size_t read_count, read_capacity;
};

WeakMemory *new_weak_memory(void) { return calloc(1, sizeof(WeakMemory)); }

// Neighbouring words get neighbouring entries, which is kinder to the processor's own cache.
static inline size_t index_of(const uint64_t *word, int bits) {
  uintptr_t number = (uintptr_t)word / WORD;
  return (number + ((number >> 7) * 0x9e3779b97f4a7c15 >> 40)) & ((1 << bits) - 1);
}

static inline uint64_t *word_of(const char *at) { return (uint64_t *)((uintptr_t)at & -WORD); }

static inline Origin origin_of(const Thread *thread) {
  return (Origin){thread->index, thread->block->barriers_passed};
}

static inline bool is_covered(Origin origin, const Thread *releaser) {
  return !releaser || origin.thread == releaser->index ||
         origin.barriers_passed != releaser->block->barriers_passed;
}

static inline uint64_t mark_of(const Block *block, uint64_t nanos) {
  return nanos << GPU_BITS | (block->machine->gpu->number + 1);
}

static inline void forget(WeakMemory *weak, const uint64_t *word) {
  weak->cache[index_of(word, CACHE_BITS)].word = NULL;
}

static void drain(WeakMemory *weak, Store *store) {
  if (store->mask == UINT64_MAX) {
    __atomic_store_n(store->word, store->value, __ATOMIC_RELEASE);
  } else {
    for (int i = 0; i < WORD; i++) {
      if (store->mask >> i * 8 & 1) ((volatile char *)store->word)[i] = store->value >> i * 8;
    }
  }
  forget(weak, store->word);
  store->word = NULL;
  weak->strong_count -= store->is_strong;
  Store *last = weak->pending[--weak->pending_count];
  weak->pending[last->position = store->position] = last;
}

// A null releaser stands for all threads.
static void release_all(Block *block, const Thread *releaser) {
  WeakMemory *weak = block->weak;
  for (unsigned i = weak->pending_count; i-- > 0;) {
    if (is_covered(weak->pending[i]->origin, releaser)) drain(weak, weak->pending[i]);
  }
  uint64_t released = weak->read_count > 0 ? mark_of(block, now_nanos()) : 0;
  for (size_t i = weak->read_count; i-- > 0;) {
    if (!is_covered(weak->reads[i].origin, releaser)) continue;
    __atomic_store_n(weak->reads[i].mark, released, __ATOMIC_RELEASE);
    weak->reads[i] = weak->reads[--weak->read_count];
  }
}

static void mark_read(Thread *thread, ReadMark *mark) {
  WeakMemory *weak = thread->block->weak;
  uint64_t unreleased = mark_of(thread->block, UNRELEASED);
  if (*mark == unreleased) return;
  __atomic_store_n(mark, unreleased, __ATOMIC_RELAXED);
  if (weak->read_count == weak->read_capacity) {
    weak->read_capacity = 2 * weak->read_capacity + 1024;
    weak->reads = realloc(weak->reads, weak->read_capacity * sizeof(Read));
  }
  weak->reads[weak->read_count++] = (Read){mark, origin_of(thread)};
}

// Any acquire after the reader's release will do, so this finds no race where there is none.
static bool races_with_read(const Thread *thread, uint64_t mark) {
  uint64_t gpu = mark & ((1 << GPU_BITS) - 1);
  return gpu && gpu != mark_of(thread->block, 0) && mark >> GPU_BITS > thread->acquired.nanos;
}

static inline ReadMark *mark_at(const Window *window, const char *at) {
  return window->marks + (at - window->bytes) / BYTES_PER_MARK;
}

static inline uint64_t load_word(Thread *thread, const uint64_t *word, bool may_be_stale) {
  WeakMemory *weak = thread->block->weak;
  uint64_t value = __atomic_load_n(word, __ATOMIC_ACQUIRE);
  if (may_be_stale) {
    CachedWord *cached = &weak->cache[index_of(word, CACHE_BITS)];
    if (cached->word != word || cached->tick < thread->acquired.tick) {
      *cached = (CachedWord){word, value, weak->tick};
    }
    value = cached->value;
  }
  const Store *own = &weak->stores[index_of(word, BUFFER_BITS)];
  return own->word == word ? (value & ~own->mask) | own->value : value;
}

void weak_load(Thread *thread, const Window *window, char *at, size_t size, bool strong,
               void *into) {
  if (window->marks && !strong) mark_read(thread, mark_at(window, at));
  uint64_t *values = into;
  for (size_t i = 0; i * WORD < size; i++) {
    if (strong) forget(thread->block->weak, word_of(at) + i);
    values[i] = load_word(thread, word_of(at) + i, window->is_shared && !strong);
  }
  values[0] >>= (uintptr_t)at % WORD * 8;
  if (size < WORD) values[0] &= ~(UINT64_MAX << size * 8);
}

static inline void store_word(Thread *thread, uint64_t *word, uint64_t value, uint64_t mask,
                              bool strong) {
  WeakMemory *weak = thread->block->weak;
  Store *store = &weak->stores[index_of(word, BUFFER_BITS)];
  Origin origin = origin_of(thread);
  if (store->word == word && !strong && !memcmp(&store->origin, &origin, sizeof origin)) {
    store->value = (store->value & ~mask) | value;
    store->mask |= mask;
    return;
  }
  if (store->word) drain(weak, store);
  *store = (Store){word, value, mask, origin, weak->pending_count, strong};
  weak->pending[weak->pending_count++] = store;
  weak->strong_count += strong;
}

// A release at the scope of the GPU counts only for a flag in that GPU's own memory.
static void settle_gpu_release(Thread *thread, const Window *window) {
  if (thread->owes_gpu_release && window->is_local) weak_release(thread, SYSTEM);
}

bool weak_store(Thread *thread, const Window *window, char *at, size_t size, bool strong,
                const void *from) {
  if (strong) {
    settle_gpu_release(thread, window);
  } else if (window->marks && races_with_read(thread, *mark_at(window, at))) {
    return false;
  }
  const uint64_t *values = from;
  int shift = (uintptr_t)at % WORD * 8;
  uint64_t mask = size < WORD ? ~(UINT64_MAX << size * 8) << shift : UINT64_MAX;
  for (size_t i = 0; i * WORD < size; i++) {
    store_word(thread, word_of(at) + i, values[i] << shift, mask, strong);
  }
  return true;
}

void weak_bypass(Thread *thread, const Window *window, char *at) {
  WeakMemory *weak = thread->block->weak;
  settle_gpu_release(thread, window);
  Store *store = &weak->stores[index_of(word_of(at), BUFFER_BITS)];
  if (store->word) drain(weak, store);
  forget(weak, word_of(at));
}

void weak_acquire(Thread *thread, Scope scope) {
  if (scope == SYSTEM) thread->acquired = (Acquire){++thread->block->weak->tick, now_nanos()};
}

void weak_release(Thread *thread, Scope scope) {
  if (scope == SYSTEM) release_all(thread->block, thread);
  if (scope != BLOCK) thread->owes_gpu_release = scope == GPU;
}

// Gives other GPUs and the host the time to act on a flag that has overtaken its data.
static void pause_sometimes(Machine *m, unsigned one_in) {
  if (m->gpu->delay_micros > 0 && random_below(m, one_in) == 0) {
    usleep(random_below(m, m->gpu->delay_micros));
  }
}

static void drain_strong(Block *block, unsigned one_in) {
  WeakMemory *weak = block->weak;
  for (unsigned i = weak->pending_count; i-- > 0 && weak->strong_count > 0;) {
    if (weak->pending[i]->is_strong && random_below(block->machine, one_in) == 0) {
      drain(weak, weak->pending[i]);
    }
  }
}

// Flags leave soon and data leaves late, which is the order that shows a missing fence.
void weak_drain_some(Block *block, bool is_idle) {
  WeakMemory *weak = block->weak;
  Machine *m = block->machine;
  if (weak->strong_count > 0) {
    drain_strong(block, is_idle ? 1 : 2);
    pause_sometimes(m, SWEEPS_PER_PAUSE);
  }
  for (unsigned n = is_idle ? weak->pending_count / 2 + 1 : 1; n > 0 && weak->pending_count; n--) {
    drain(weak, weak->pending[random_below(m, weak->pending_count)]);
  }
}

void weak_finish(Block *block) {
  drain_strong(block, 1);
  if (block->weak->pending_count > 0) pause_sometimes(block->machine, 2);
  release_all(block, NULL);
}
