// Runs a grid. Blocks become resident in random order, as far as the GPU has room, and are never
// preempted. In each sweep their threads get a turn, in random order.
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"

enum {
  JUNK = 0xa5,
  TURNS_BEFORE_REST = 64,
  RESTS_THAT_YIELD = 2,
  LONGEST_REST_MICROS = 200,
  SWEEPS_BETWEEN_POLLS = 64
};

typedef struct {
  Machine machine;
  unsigned *waiting, waiting_count;  // The blocks that have not started.
  Block *resident;
  unsigned fruitless_turns, rests;
  uint64_t idle_since;
  bool has_reported_stall;
} Grid;

// A block's memory is kept for the next launch, since mapping it anew takes longer than most do.
typedef struct Storage {
  Block block;
  struct Storage *next_spare;
  size_t capacity;
} Storage;

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static Storage *spares;

uint64_t now_nanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

CUresult report(const Thread *thread, CUresult error, const char *format, ...) {
  char text[256];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  fprintf(stderr, "cuda emulator: %s, block %u, thread %u: %s\n",
          thread->block->machine->launch->kernel->name, thread->block->index, thread->index, text);
  return error;
}

static void load_constants(const Launch *launch, uint64_t *slots) {
  const Kernel *kernel = launch->kernel;
  for (int i = 0; i < kernel->constant_count; i++) {
    slots[kernel->constants[i].slot] = kernel->constants[i].value;
  }
  slots[BLOCK_SIZE] = launch->threads;
  slots[GRID_SIZE] = launch->blocks;
}

static void start_thread(Thread *thread, Block *block, unsigned index) {
  thread->block = block;
  thread->slots[BLOCK_INDEX] = block->index;
  thread->slots[THREAD_INDEX] = thread->index = index;
  thread->next = block->machine->launch->kernel->code;
  thread->state = RUNNABLE;
  thread->window = block->machine->windows;
}

// Blocks run last to first, which upsets a kernel that counts on their order.
static CUresult run_one_by_one(Machine *m) {
  const Launch *launch = m->launch;
  Block block = {.machine = m};
  Thread thread = {.slots = calloc(launch->kernel->slot_count, sizeof(uint64_t))};
  load_constants(launch, thread.slots);
  CUresult fault = CUDA_SUCCESS;
  for (block.index = launch->blocks; block.index-- > 0 && !fault;) {
    for (unsigned index = 0; index < launch->threads && !fault; index++) {
      start_thread(&thread, &block, index);
      fault = run_turn(&thread);
    }
  }
  free(thread.slots);
  return fault;
}

static Block *take_block(size_t bytes) {
  pthread_mutex_lock(&spare_lock);
  Storage *storage = spares;
  if (storage) spares = storage->next_spare;
  pthread_mutex_unlock(&spare_lock);
  if (!storage) {
    storage = calloc(1, sizeof *storage);
    storage->block.weak = new_weak_memory();
  }
  if (storage->capacity < bytes) {
    free(storage->block.shared);
    storage->block.shared = malloc(storage->capacity = bytes);
  }
  return &storage->block;
}

static void retire_block(Grid *grid, Block **link) {
  Storage *storage = (Storage *)*link;
  *link = storage->block.next;
  weak_finish(&storage->block);
  ++*grid->machine.gpu->free_blocks;
  pthread_mutex_lock(&spare_lock);
  storage->next_spare = spares;
  spares = storage;
  pthread_mutex_unlock(&spare_lock);
}

static void start_block(Grid *grid, unsigned index) {
  const Launch *launch = grid->machine.launch;
  size_t shared_bytes = (launch->kernel->shared_bytes + 15) & -16;
  size_t slot_count = launch->kernel->slot_count;
  Block *block =
      take_block(shared_bytes + launch->threads * (sizeof(Thread) + slot_count * sizeof(uint64_t)));
  block->next = grid->resident;
  grid->resident = block;
  block->machine = &grid->machine;
  block->index = index;
  block->has_slept = false;
  memset(block->shared, JUNK, shared_bytes);
  block->threads = (Thread *)(block->shared + shared_bytes);
  uint64_t *slots = (uint64_t *)(block->threads + launch->threads);
  for (unsigned i = 0; i < launch->threads; i++) {
    Thread *thread = &block->threads[i];
    *thread = (Thread){.slots = slots + i * slot_count};
    load_constants(launch, thread->slots);
    start_thread(thread, block, i);
    weak_acquire(thread, SYSTEM);
  }
  grid->machine.has_progressed = true;
}

static void admit_block(Grid *grid) {
  _Atomic int *room = grid->machine.gpu->free_blocks;
  if (grid->waiting_count == 0 || *room <= 0) return;
  if (--*room < 0) {
    ++*room;
    return;
  }
  unsigned *chosen = &grid->waiting[random_below(&grid->machine, grid->waiting_count)];
  start_block(grid, *chosen);
  *chosen = grid->waiting[--grid->waiting_count];
}

// For a block in which no thread can run, and some have not exited.
static CUresult pass_barrier(Block *block, const Thread *waiter) {
  const Instruction *barrier = waiter->next - 1;
  Thread *end = block->threads + block->machine->launch->threads;
  Acquire latest = waiter->acquired;
  bool any = false;
  for (Thread *thread = block->threads; thread < end; thread++) {
    if (thread->state == EXITED || thread->next != waiter->next) {
      return report(thread, CUDA_ERROR_LAUNCH_FAILED, "it %s, and thread %u waits at a barrier",
                    thread->state == EXITED ? "has exited" : "is at another", waiter->index);
    }
    if (thread->acquired.tick > latest.tick) latest = thread->acquired;
    any |= thread->slots[barrier->operands[2]] & 1;
  }
  for (Thread *thread = block->threads; thread < end; thread++) {
    thread->state = RUNNABLE;
    thread->acquired = latest;
    if (barrier->opcode == BARRIER_OR) thread->slots[barrier->operands[0]] = any;
  }
  block->barriers_passed++;
  block->machine->has_progressed = true;
  return CUDA_SUCCESS;
}

static CUresult sweep_block(Grid *grid, Block *block, bool *has_ended) {
  Machine *m = &grid->machine;
  unsigned count = m->launch->threads, index = random_below(m, count), runnable = 0;
  // Any odd stride visits all of a power of two.
  unsigned stride = count & (count - 1) ? 1 : random_below(m, count) | 1;
  const Thread *waiter = NULL;
  for (unsigned i = 0; i < count; i++, index += stride) {
    if (index >= count) index -= count;
    Thread *thread = &block->threads[index];
    if (thread->state == RUNNABLE && random_below(m, 8) > 0) {
      CUresult fault = run_turn(thread);
      if (fault) return fault;
      grid->fruitless_turns++;
    }
    runnable += thread->state == RUNNABLE;
    if (thread->state == AT_BARRIER) waiter = thread;
  }
  weak_drain_some(block, false);
  *has_ended = runnable == 0 && !waiter;
  return runnable == 0 && waiter ? pass_barrier(block, waiter) : CUDA_SUCCESS;
}

static void report_stall(const Grid *grid) {
  for (const Block *block = grid->resident; block; block = block->next) {
    for (unsigned i = 0; i < grid->machine.launch->threads; i++) {
      const Thread *thread = &block->threads[i];
      if (thread->state == RUNNABLE) report(thread, 0, "spins on 0x%" PRIx64, thread->awaited);
    }
  }
  if (grid->waiting_count > 0) {
    fprintf(stderr, "cuda emulator: %s: %u blocks wait to become resident\n",
            grid->machine.launch->kernel->name, grid->waiting_count);
  }
}

// Gives the core to whoever the threads wait for.
static void rest(Grid *grid) {
  if (grid->rests++ == 0) grid->idle_since = now_nanos();
  if (grid->rests <= RESTS_THAT_YIELD) {
    sched_yield();
  } else {
    usleep(grid->rests < LONGEST_REST_MICROS / 10 ? 10 * grid->rests : LONGEST_REST_MICROS);
  }
  for (Block *block = grid->resident; block; block = block->next) weak_drain_some(block, true);
  if (!grid->has_reported_stall &&
      (now_nanos() - grid->idle_since) / 1000000000 >= grid->machine.gpu->stall_seconds) {
    grid->has_reported_stall = true;
    report_stall(grid);
  }
}

// Blocks that poll between barriers seem to progress, but say with nanosleep that they do not.
static void rest_if_all_sleep(Grid *grid) {
  for (const Block *block = grid->resident; block; block = block->next) {
    if (!block->has_slept) return;
  }
  for (Block *block = grid->resident; block; block = block->next) {
    block->has_slept = false;
    weak_drain_some(block, true);
  }
  if (grid->resident) usleep(LONGEST_REST_MICROS);
}

static CUresult sweep(Grid *grid) {
  Machine *m = &grid->machine;
  admit_block(grid);
  for (Block **link = &grid->resident; *link;) {
    bool has_ended;
    CUresult fault = sweep_block(grid, *link, &has_ended);
    if (fault) return fault;
    if (has_ended) {
      retire_block(grid, link);
      m->has_progressed = true;
    } else {
      link = &(*link)->next;
    }
  }
  if (m->has_progressed) {
    grid->fruitless_turns = grid->rests = 0;
  } else if (grid->fruitless_turns >= TURNS_BEFORE_REST || !grid->resident) {
    grid->fruitless_turns = 0;
    rest(grid);
  }
  rest_if_all_sleep(grid);
  m->has_progressed = false;
  return CUDA_SUCCESS;
}

CUresult ptx_run(const Launch *launch, const Gpu *gpu) {
  Grid grid = {.machine = {launch, gpu, .random = (gpu->seed + 1ull) * 0x9e3779b97f4a7c15}};
  if (!launch->kernel->is_concurrent) return run_one_by_one(&grid.machine);

  grid.waiting = malloc(launch->blocks * sizeof *grid.waiting);
  for (; grid.waiting_count < launch->blocks; grid.waiting_count++) {
    grid.waiting[grid.waiting_count] = grid.waiting_count;
  }
  CUresult fault = CUDA_SUCCESS;
  for (unsigned sweeps = 0; !fault && (grid.resident || grid.waiting_count > 0); sweeps++) {
    if (sweeps % SWEEPS_BETWEEN_POLLS == 0) fault = gpu->poll(gpu->owner);
    if (!fault) fault = sweep(&grid);
  }
  while (grid.resident) retire_block(&grid, &grid.resident);
  free(grid.waiting);
  return fault;
}
