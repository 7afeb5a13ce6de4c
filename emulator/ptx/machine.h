// The state of a running kernel, which the scheduler, the executor and the memory model share.
#pragma once

#include "instruction.h"

enum { CACHED_WINDOWS = 40, REMEMBERED_POLLS = 16 };

typedef struct Block Block;
typedef struct WeakMemory WeakMemory;

typedef struct {
  const Launch *launch;
  const Gpu *gpu;
  Window windows[CACHED_WINDOWS];
  unsigned windows_found;
  uint64_t random;
  bool has_progressed;  // Since the scheduler last asked: something happened other than a spin.
} Machine;

// A thread's latest acquire at the scope of the system, its own or one seen through a barrier.
typedef struct {
  uint64_t tick;   // Of its block.
  uint64_t nanos;  // Of the clock that all processes share.
} Acquire;

typedef struct {
  Block *block;
  unsigned index;
  uint64_t *slots;
  const Instruction *next;
  enum { RUNNABLE, AT_BARRIER, EXITED } state;
  Acquire acquired;
  bool owes_gpu_release;
  // What its strong loads last found, by instruction, and the address that it is spinning on.
  struct { uint64_t address, value; } polls[REMEMBERED_POLLS];
  uint64_t awaited;
  const Window *window;  // The last that it used.
} Thread;

struct Block {
  Block *next;
  Machine *machine;
  unsigned index;
  unsigned barriers_passed;
  bool has_slept;  // Since its grid last rested.
  char *shared;
  Thread *threads;
  WeakMemory *weak;  // Null if accesses go straight to memory.
};

// A xorshift generator, since rand_r would take much of the scheduler's time.
static inline uint32_t random_below(Machine *m, uint32_t bound) {
  m->random ^= m->random << 13;
  m->random ^= m->random >> 7;
  m->random ^= m->random << 17;
  return (m->random >> 32) * bound >> 32;
}

// schedule.c

uint64_t now_nanos(void);
// Prints what a thread did wrong, and returns the error.
CUresult report(const Thread *thread, CUresult error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// execute.c

// Runs a thread until it exits, reaches a barrier, or does what another thread could notice.
CUresult run_turn(Thread *thread);

// access.c

CUresult access_memory(Thread *thread, const Instruction *in);

// weak.c

WeakMemory *new_weak_memory(void);
// The access lies in the window, and is aligned to its size.
void weak_load(Thread *thread, const Window *window, char *at, size_t size, bool strong, void *into);
// Returns false if the store races with another GPU's load.
bool weak_store(Thread *thread, const Window *window, char *at, size_t size, bool strong,
                const void *from);
// Precedes an atomic operation, which goes straight to memory.
void weak_bypass(Thread *thread, const Window *window, char *at);
void weak_acquire(Thread *thread, Scope scope);
void weak_release(Thread *thread, Scope scope);
// Lets some stores leave their buffer.
void weak_drain_some(Block *block, bool is_idle);
// Does what the end of a kernel does.
void weak_finish(Block *block);
