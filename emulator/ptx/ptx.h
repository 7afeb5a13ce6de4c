// An interpreter for PTX kernels without calls or local memory.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PTX_MAX_PARAMETERS = 16, PTX_MAX_PARAMETER_BYTES = 4096 };

typedef struct Instruction Instruction;

typedef struct {
  int slot;
  uint64_t value;
} Constant;

typedef struct Kernel {
  struct Kernel *next;
  char *name;
  int parameter_count;
  struct { size_t offset, size; } parameters[PTX_MAX_PARAMETERS];
  size_t parameter_bytes, shared_bytes;
  unsigned max_threads;
  // Whether its threads can affect each other. If not, they run one after another.
  bool is_concurrent;
  Instruction *code;
  int code_length;
  // Registers, constants and the names of variables each have a slot.
  int slot_count;
  Constant *constants;
  int constant_count;
} Kernel;

// Tells which GPU last read so many bytes of device memory, and when it released them.
typedef _Atomic uint64_t ReadMark;
enum { BYTES_PER_MARK = 16 };

// A range of device addresses, and where the interpreter finds its bytes.
typedef struct {
  uint64_t address;
  size_t size;
  char *bytes;
  bool is_local;    // In the memory of the GPU that runs the kernel.
  bool is_shared;   // The host or another GPU may write it.
  ReadMark *marks;  // Null unless it is shared device memory.
} Window;

// What a kernel needs of its GPU.
typedef struct {
  // Finds the window that holds an address, if the kernel may touch it.
  bool (*find)(void *owner, uint64_t address, Window *window);
  // Is called now and then. It may wait for the process's time slice, and returns any fault.
  CUresult (*poll)(void *owner);
  void *owner;
  int number;
  _Atomic int *free_blocks;  // How many more blocks can be resident.
  unsigned seed, delay_micros, stall_seconds;
} Gpu;

typedef struct {
  const Kernel *kernel;
  unsigned blocks, threads;
  _Alignas(16) char parameters[];
} Launch;

// Returns the kernels in the text; or NULL, with the reason in `error`.
Kernel *ptx_parse(const char *text, char *error, size_t error_size);
void ptx_free(Kernel *kernels);

// Runs every thread to its end, and returns the first fault.
CUresult ptx_run(const Launch *launch, const Gpu *gpu);
