// Loads, stores and atomic operations: where an address leads, and whether it may be used.
#include <inttypes.h>
#include <string.h>

#include "machine.h"

static inline bool holds(const Window *window, uint64_t address, size_t size) {
  return address - window->address < window->size &&
         size <= window->size - (address - window->address);
}

static const Window *global_window(Thread *thread, uint64_t address, size_t size) {
  if (holds(thread->window, address, size)) return thread->window;
  Machine *m = thread->block->machine;
  Window *window = m->windows;
  while (window < m->windows + CACHED_WINDOWS && !holds(window, address, size)) window++;
  if (window == m->windows + CACHED_WINDOWS) {
    window = &m->windows[m->windows_found++ % CACHED_WINDOWS];
    if (!m->gpu->find(m->gpu->owner, address, window)) return NULL;
  }
  return thread->window = window;
}

static inline uint64_t read_value(const char *at, size_t width) {
  return width == 4   ? *(uint32_t *)at
         : width == 8 ? *(uint64_t *)at
         : width == 2 ? *(uint16_t *)at
                      : *(uint8_t *)at;
}

static inline void write_value(char *at, size_t width, uint64_t value) {
  switch (width) {
    case 1: *(uint8_t *)at = value; break;
    case 2: *(uint16_t *)at = value; break;
    case 4: *(uint32_t *)at = value; break;
    default: *(uint64_t *)at = value;
  }
}

// A thread that finds the same value at the same address again is spinning.
static void note_poll(Thread *thread, const Instruction *in, uint64_t address, uint64_t value) {
  typeof(*thread->polls) *poll = &thread->polls[in->poll_index % REMEMBERED_POLLS];
  if (poll->address != address || poll->value != value) {
    thread->block->machine->has_progressed = true;
  }
  poll->address = thread->awaited = address;
  poll->value = value;
}

static uint64_t updated(const Instruction *in, uint64_t old, uint64_t a, uint64_t b) {
  switch (in->opcode) {
    case ATOMIC_ADD: return old + a;
    case ATOMIC_EXCHANGE: return a;
    case ATOMIC_INCREMENT: return old >= a ? 0 : old + 1;
    default: return old == a ? b : old;
  }
}

static uint64_t update(Thread *thread, const Instruction *in, char *at, size_t width) {
  uint64_t a = extend(thread->slots[in->operands[2]], (Type){.bits = in->type.bits});
  uint64_t b = thread->slots[in->operands[3]];
  for (;;) {
    uint64_t old = read_value(at, width), next = updated(in, old, a, b);
    if (width == 4 ? __sync_bool_compare_and_swap((uint32_t *)at, old, next)
                   : __sync_bool_compare_and_swap((uint64_t *)at, old, next)) {
      return old;
    }
  }
}

CUresult access_memory(Thread *thread, const Instruction *in) {
  const Block *block = thread->block;
  const Launch *launch = block->machine->launch;
  uint64_t *slots = thread->slots, address = slots[in->operands[0]] + in->offset;
  size_t width = in->type.bits / 8, size = width * in->vector_length;
  Window own;
  const Window *window = &own;
  if (in->space == GLOBAL) {
    window = global_window(thread, address, size);
  } else if (in->space == SHARED) {
    address = (uint32_t)address;
    own = (Window){.size = launch->kernel->shared_bytes, .bytes = block->shared};
  } else {
    own = (Window){.size = launch->kernel->parameter_bytes, .bytes = (char *)launch->parameters};
  }
  bool found = window && holds(window, address, size);
  if (!found || (address & (size - 1))) {
    return report(thread, found ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS,
                  "%s %s of %zu bytes at 0x%" PRIx64, found ? "misaligned" : "illegal",
                  in->opcode == LOAD ? "read" : "write", size, address);
  }

  char *at = window->bytes + (address - window->address);
  bool buffered = in->space == GLOBAL && block->weak, strong = in->ordering != WEAK;
  uint64_t copy[4] = {0};
  char *bytes = buffered ? (char *)copy : at;
  if (in->ordering & RELEASE) weak_release(thread, in->scope);
  if (in->opcode == LOAD) {
    if (buffered) weak_load(thread, window, at, size, strong, copy);
    for (int i = 0; i < in->vector_length; i++) {
      slots[in->operands[1 + i]] = extend(read_value(bytes + i * width, width), in->type);
    }
    if (strong) note_poll(thread, in, address, copy[0] + 31 * copy[1]);
  } else if (in->opcode == STORE) {
    for (int i = 0; i < in->vector_length; i++) {
      write_value(bytes + i * width, width, slots[in->operands[1 + i]]);
    }
    if (buffered && !weak_store(thread, window, at, size, strong, copy)) {
      return report(thread, CUDA_ERROR_LAUNCH_FAILED,
                    "a write at 0x%" PRIx64 " races with another GPU's read", address);
    }
  } else {
    if (buffered) weak_bypass(thread, window, at);
    uint64_t old = update(thread, in, at, width);
    slots[in->operands[1]] = old;
    note_poll(thread, in, address, old);
  }
  if (in->ordering & ACQUIRE) weak_acquire(thread, in->scope);
  return CUDA_SUCCESS;
}
